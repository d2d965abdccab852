"""The objections to a proposal or a change. They are made and withdrawn through `transactions/`."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from governance.models import Change, Objection, Proposal
from governance.models.objections import BY_STAKE
from portal.api.serializers import AddressField, BigIntField, CamelCaseSerializer, OptionalTextField
from portal.presenters.objections import ObjectionPresenter
from portal.web.lookup import row_or_404


class ObjectionSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="objection.id")
    signer = AddressField(source="objection.signer")
    signed_at = serializers.IntegerField(source="objection.signed_at")
    stake = BigIntField(source="objection.stake", help_text="BRAIN that the signer holds or has staked.")
    tasks_posted = serializers.IntegerField(source="objection.tasks_posted")
    tasks_accepted = serializers.IntegerField(source="objection.tasks_accepted")
    tasks_refunded = serializers.IntegerField(source="objection.tasks_refunded")
    proposals = serializers.IntegerField(source="objection.proposals")
    reason = OptionalTextField(help_text="The signer's own text. Null if it is hidden, as are the next two.")
    message = OptionalTextField(help_text="What was signed with `personal_sign`.")
    signature = OptionalTextField()
    hidden_because = OptionalTextField(source="objection.hidden_because", help_text="Why staff hid it.")


class ObjectionList(ListAPIView[Any]):
    model: type[Proposal] | type[Change]
    queryset = Objection.objects.all()
    serializer_class = ObjectionSerializer
    ordering = BY_STAKE

    def get_queryset(self) -> QuerySet[Objection]:
        row: Any = row_or_404(self.model, self.kwargs["id"], self.kwargs.get("board"))
        return Objection.objects.to(row).standing()

    def paginate_queryset(self, queryset: Any) -> Any:
        return [*map(ObjectionPresenter, super().paginate_queryset(queryset) or [])]


@extend_schema(tags=["proposals"])
class ProposalObjections(ObjectionList):
    """The objections to a proposal or an application, and to its change, largest stake first."""

    model = Proposal


@extend_schema(tags=["changes"])
class ChangeObjections(ObjectionList):
    """The objections to a change, and to its proposal, largest stake first."""

    model = Change
