"""What the pages say in words."""

from rest_framework import serializers

from portal.api.fields import Output, Prose, Wide


class Summary(Output):
    """The first line of its page."""

    headline = serializers.CharField()
    sentence = serializers.CharField()
    note = Prose()


class Moment(Output):
    """One entry of a proposal's or a change's timeline."""

    title = serializers.CharField(source="label")
    at = Wide()
    detail = Prose()
    future = serializers.BooleanField()


class Claim(Output):
    """The proposer's own words, which need not be true. The review says what the call does."""

    title = serializers.CharField()
    rationale = serializers.CharField()
    current = serializers.CharField()
    proposed = serializers.CharField()
