"""A proposed or queued call, decoded and reviewed."""

from typing import Any

from rest_framework import serializers

from governance.archive.reviews import Basis
from governance.constitution.decoding import DecodedCall
from portal.api.fields import Address, Hex, Output, Sentences


class Call(Output):
    target = Address()
    data = Hex()  # type: ignore[assignment]
    function = serializers.CharField(source="name", help_text="`unknown` unless the data decodes exactly.")
    args = serializers.SerializerMethodField(allow_null=True, help_text="As the judge is shown them.")

    def get_args(self, call: DecodedCall) -> list[Any] | None:
        return call.as_state().get("args")


class Difference(Output):
    """One field of a call, in human units."""

    name = serializers.CharField(source="field.name")
    label = serializers.CharField()  # type: ignore[assignment]
    before = serializers.CharField(allow_null=True, help_text="Null when unknown, or not a setting.")
    after = serializers.CharField()
    changed = serializers.BooleanField()


class FloorCheck(Output):
    met = serializers.BooleanField()
    sentence = serializers.CharField()


class Review(Output):
    """What a call really does. None of it is the proposer's own text."""

    title = serializers.CharField(source="review.title")
    call = Call(source="review.call")
    basis = serializers.ChoiceField(
        [each.value for each in Basis],
        help_text="Whether `before` is today's value, or the one that the judge saw.",
    )
    differences = Difference(source="review.fields", many=True)
    keeps_floors = serializers.BooleanField(source="review.keeps_floors")
    floors = FloorCheck(source="review.floors", many=True)
    refusals = Sentences(source="review.refusals", help_text="Why the contract would revert.")
