"""Proposals and applications, which share a contract and its ids, and the operator's own proposals."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from decisions.documents.proposal import ProposalText
from governance import models
from governance.models.proposals import Bond
from portal.api.serializers import Address, Claim, Hex, Moment, Output, Prose, Review, Summary, Wide, Word
from portal.api.viewsets import Board, Item, Items, annotate
from portal.presenters.filters import ProposalFilter
from portal.presenters.proposals import motion_stories, proposal_stories, proposal_timeline
from portal.web.context import cursor_of


class Course(Output):
    """The decision on a call, and the change that it led to."""

    decision = serializers.IntegerField(source="decided.decision.number")
    outcome = serializers.CharField(source="decided.decision.outcome")
    change = serializers.SerializerMethodField()
    not_queued = Prose(source="decided.not_queued", help_text="Why an adopted call was not queued.")

    def get_change(self, course: Any) -> int | None:
        return course.queued.change.number if course.queued else None


class Proposal(Item):
    title = serializers.CharField(source="story.title", help_text="What the call does.")
    own_title = Prose(source="title", help_text="The proposer's title, or the applicant's name.")
    summary = Summary(source="story.lede")
    proposer = Address()
    state = Word(Bond, help_text="Of its bond.")
    expired = serializers.BooleanField(help_text="Whether the bond came back because nothing was decided.")
    bond = Wide()
    bond_fate = serializers.CharField(source="story.bond.sentence")
    threshold_bps = serializers.IntegerField()
    created_at = serializers.IntegerField()
    deadline = Wide(help_text="For its decision.")
    course = Course(source="story.course", allow_null=True)


class Reviewed(Proposal):
    subject = Hex()
    review = Review(source="story.reviewed")
    timeline = Moment(many=True)


class ProposalDetail(Reviewed):
    claim = Claim(source="text")


class ApplicationDetail(Reviewed):
    name = serializers.CharField(source="application.name")
    about = serializers.CharField(source="application.about")


class Bonded(Items):
    filterset_class = ProposalFilter
    serializer_class = Proposal

    def listed(self, rows: list[Any]) -> list[Any]:
        return [annotate(each.proposal, story=each) for each in proposal_stories(rows, self.now)]

    def detailed(self, row: Any) -> Any:
        if not self.queryset.filter(id=row.id).exists():
            raise Http404(f"That is {str(row).lower()}, at /api/v1{row.get_absolute_url()}")
        listed = super().detailed(row)
        return annotate(listed, timeline=proposal_timeline(listed.story, self.now))


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(description="Bonded proposals to change a setting, newest first."),
    retrieve=extend_schema(description="A proposal, with its decoded call and its timeline."),
)
class Proposals(Bonded):
    queryset = models.Proposal.objects.filter(is_application=False)
    detail_class = ProposalDetail


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(
        description="Workers' applications, newest first. They share their ids with proposals."
    ),
    retrieve=extend_schema(description="An application, with the applicant's words and its timeline."),
)
class Applications(Bonded):
    queryset = models.Proposal.objects.filter(is_application=True)
    detail_class = ApplicationDetail


class Motion(Output):
    id = serializers.IntegerField(source="motion.id")
    set = Board(source="motion.contract_set_id")
    created_at = serializers.DateTimeField(source="motion.created_at")
    summary = Summary(source="lede")
    claim = Claim(source="motion.claim")
    review = Review(source="reviewed")
    course = Course(allow_null=True)


@extend_schema(tags=["proposals"])
class Motions(ListAPIView[Any]):
    """The operator's own proposals, which need no bond, newest first."""

    queryset = models.Motion.objects.all()
    serializer_class = Motion

    def paginate_queryset(self, queryset: Any) -> Any:
        rows = super().paginate_queryset(queryset) or []
        motions = [annotate(row, claim=ProposalText.from_uri(row.uri)) for row in rows]
        return motion_stories(motions, cursor_of(self.request).now)
