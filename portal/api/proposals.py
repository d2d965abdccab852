"""Proposals and applications, which share a contract and its ids, and the operator's own proposals."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from decisions.documents.proposal import ProposalText
from governance import models
from governance.models.proposals import Bond
from portal.api.serializers import (
    AddressField,
    BigIntField,
    ChoiceNameField,
    ClaimSerializer,
    HexField,
    MomentSerializer,
    OptionalTextField,
    OutputSerializer,
    ReviewSerializer,
    SummarySerializer,
)
from portal.api.viewsets import BoardField, NumberedSerializer, NumberedViewSet, annotate
from portal.presenters.filters import ProposalFilter
from portal.presenters.proposals import present_motions, present_proposals, proposal_timeline
from portal.web.context import cursor_of


class CourseSerializer(OutputSerializer):
    """The decision on a call, and the change that it led to."""

    decision = serializers.IntegerField(source="decided.decision.number")
    outcome = serializers.CharField(source="decided.decision.outcome")
    change = serializers.SerializerMethodField()
    not_queued = OptionalTextField(
        source="decided.not_queued", help_text="Why an adopted call was not queued."
    )

    def get_change(self, resolution: Any) -> int | None:
        return resolution.queued.change.number if resolution.queued else None


class ProposalSerializer(NumberedSerializer):
    title = serializers.CharField(source="presented.title", help_text="What the call does.")
    own_title = OptionalTextField(source="title", help_text="The proposer's title, or the applicant's name.")
    summary = SummarySerializer(source="presented.summary")
    proposer = AddressField()
    state = ChoiceNameField(Bond, help_text="Of its bond.")
    expired = serializers.BooleanField(help_text="Whether the bond came back because nothing was decided.")
    bond = BigIntField()
    bond_fate = serializers.CharField(source="presented.bond.sentence")
    threshold_bps = serializers.IntegerField()
    created_at = serializers.IntegerField()
    deadline = BigIntField(help_text="For its decision.")
    course = CourseSerializer(source="presented.resolution", allow_null=True)


class ReviewedSerializer(ProposalSerializer):
    subject = HexField()
    review = ReviewSerializer(source="presented.reviewed")
    timeline = MomentSerializer(many=True)


class ProposalDetailSerializer(ReviewedSerializer):
    claim = ClaimSerializer(source="text")


class ApplicationDetailSerializer(ReviewedSerializer):
    name = serializers.CharField(source="application.name")
    about = serializers.CharField(source="application.about")


class Bonded(NumberedViewSet):
    filterset_class = ProposalFilter
    serializer_class = ProposalSerializer

    def listed(self, rows: list[Any]) -> list[Any]:
        return [annotate(each.proposal, presented=each) for each in present_proposals(rows, self.now)]

    def detailed(self, row: Any) -> Any:
        if not self.queryset.filter(id=row.id).exists():
            raise Http404(f"That is {str(row).lower()}, at /api/v1{row.get_absolute_url()}")
        listed = super().detailed(row)
        return annotate(listed, timeline=proposal_timeline(listed.presented, self.now))


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(description="Bonded proposals to change a setting, newest first."),
    retrieve=extend_schema(description="A proposal, with its decoded call and its timeline."),
)
class Proposals(Bonded):
    queryset = models.Proposal.objects.filter(is_application=False)
    detail_class = ProposalDetailSerializer


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(
        description="Workers' applications, newest first. They share their ids with proposals."
    ),
    retrieve=extend_schema(description="An application, with the applicant's words and its timeline."),
)
class Applications(Bonded):
    queryset = models.Proposal.objects.filter(is_application=True)
    detail_class = ApplicationDetailSerializer


class MotionSerializer(OutputSerializer):
    id = serializers.IntegerField(source="motion.id")
    set = BoardField(source="motion.contract_set_id")
    created_at = serializers.DateTimeField(source="motion.created_at")
    summary = SummarySerializer()
    claim = ClaimSerializer(source="motion.claim")
    review = ReviewSerializer(source="reviewed")
    course = CourseSerializer(source="resolution", allow_null=True)


@extend_schema(tags=["proposals"])
class Motions(ListAPIView[Any]):
    """The operator's own proposals, which need no bond, newest first."""

    queryset = models.Motion.objects.all()
    serializer_class = MotionSerializer

    def paginate_queryset(self, queryset: Any) -> Any:
        rows = super().paginate_queryset(queryset) or []
        motions = [annotate(row, claim=ProposalText.from_uri(row.uri)) for row in rows]
        return present_motions(motions, cursor_of(self.request).now)
