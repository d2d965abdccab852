"""Proposals and applications, which share a contract and its ids, and the operator's own proposals."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from governance import models
from governance.models.proposals import Bond
from portal.api.serializers import (
    OF_ITS_SET,
    AddressField,
    BigIntField,
    BoardField,
    CamelCaseSerializer,
    ChoiceNameField,
    ClaimSerializer,
    HexField,
    IdField,
    MomentSerializer,
    OptionalTextField,
    ReviewSerializer,
    SummarySerializer,
)
from portal.api.viewsets import NumberedViewSet
from portal.presenters.filters import ProposalFilter
from portal.presenters.proposals import (
    ProposalPresenter,
    present_motions,
    present_proposals,
)
from portal.web.context import cursor_of


class CourseSerializer(CamelCaseSerializer):
    """The decision on a call, and the change that it led to."""

    decision = serializers.IntegerField(source="decided.decision.number")
    outcome = serializers.CharField(source="decided.decision.outcome")
    change = serializers.SerializerMethodField()
    not_queued = OptionalTextField(
        source="decided.not_queued", help_text="Why an adopted call was not queued."
    )

    def get_change(self, resolution: Any) -> int | None:
        return resolution.queued.change.number if resolution.queued else None


class ProposalSerializer(CamelCaseSerializer):
    id = IdField(source="proposal.number")
    set = BoardField(source="proposal.set_number", help_text=OF_ITS_SET)
    title = serializers.CharField(help_text="What the call does.")
    own_title = OptionalTextField(
        source="proposal.title", help_text="The proposer's title, or the applicant's name."
    )
    summary = SummarySerializer()
    proposer = AddressField(source="proposal.proposer")
    state = ChoiceNameField(Bond, source="proposal.state", help_text="Of its bond.")
    expired = serializers.BooleanField(
        source="proposal.expired", help_text="Whether the bond came back because nothing was decided."
    )
    bond = BigIntField(source="proposal.bond")
    bond_fate = serializers.CharField(source="bond.sentence")
    threshold_bps = serializers.IntegerField(source="proposal.threshold_bps")
    created_at = serializers.IntegerField(source="proposal.created_at")
    deadline = BigIntField(source="proposal.deadline", help_text="For its decision.")
    course = CourseSerializer(source="resolution", allow_null=True)


class ReviewedSerializer(ProposalSerializer):
    subject = HexField(source="proposal.subject")
    review = ReviewSerializer(source="reviewed")
    timeline = MomentSerializer(many=True)


class ProposalDetailSerializer(ReviewedSerializer):
    claim = ClaimSerializer(source="proposal.text")


class ApplicationDetailSerializer(ReviewedSerializer):
    name = serializers.CharField(source="proposal.application.name")
    about = serializers.CharField(source="proposal.application.about")


class BondedViewSet(NumberedViewSet):
    filterset_class = ProposalFilter
    serializer_class = ProposalSerializer

    def present(self, rows: list[models.Proposal]) -> list[ProposalPresenter]:
        return present_proposals(rows, self.now)

    def present_one(self, row: models.Proposal) -> ProposalPresenter:
        if not self.queryset.filter(id=row.id).exists():
            raise Http404(f"That is {str(row).lower()}, at /api/v1{row.get_absolute_url()}")
        return self.present([row])[0]


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(description="Bonded proposals to change a setting, newest first."),
    retrieve=extend_schema(description="A proposal, with its decoded call and its timeline."),
)
class Proposals(BondedViewSet):
    queryset = models.Proposal.objects.filter(is_application=False)
    detail_class = ProposalDetailSerializer


@extend_schema(tags=["proposals"])
@extend_schema_view(
    list=extend_schema(
        description="Workers' applications, newest first. They share their ids with proposals."
    ),
    retrieve=extend_schema(description="An application, with the applicant's words and its timeline."),
)
class Applications(BondedViewSet):
    queryset = models.Proposal.objects.filter(is_application=True)
    detail_class = ApplicationDetailSerializer


class MotionSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="motion.id")
    set = BoardField(source="motion.contract_set_id")
    created_at = serializers.DateTimeField(source="motion.created_at")
    summary = SummarySerializer()
    claim = ClaimSerializer()
    review = ReviewSerializer(source="reviewed")
    course = CourseSerializer(source="resolution", allow_null=True)


@extend_schema(tags=["proposals"])
class Motions(ListAPIView[Any]):
    """The operator's own proposals, which need no bond, newest first."""

    queryset = models.Motion.objects.all()
    serializer_class = MotionSerializer

    def paginate_queryset(self, queryset: Any) -> Any:
        rows = super().paginate_queryset(queryset) or []
        return present_motions(rows, cursor_of(self.request).now)
