"""The rules, the live settings that they bound, and the questions that Jev is asked."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from decisions.questions.catalogue import CATALOGUE
from governance import models
from governance.archive.constitutions import current_version
from governance.chain.network import current_network
from governance.chain.units import checksum
from portal.api.serializers import (
    AddressField,
    BoardField,
    CamelCaseSerializer,
    HexField,
    OptionalTextField,
    RuleChangesSerializer,
)
from portal.presenters.constitution import (
    VersionPresenter,
    find_version,
    present_stored_versions,
    present_versions_on_chain,
)
from portal.presenters.network import live_settings
from portal.web.context import cursor_of
from portal.web.lookup import set_number_or_404


class FloorSerializer(CamelCaseSerializer):
    field = serializers.CharField(source="field.name")
    bound = serializers.CharField()


class RuleSerializer(CamelCaseSerializer):
    text = serializers.CharField()
    floors = FloorSerializer(many=True, help_text="What code checks of it.")


class PayeeSerializer(CamelCaseSerializer):
    name = serializers.CharField()
    address = AddressField()


class ConstitutionSerializer(CamelCaseSerializer):
    hash = HexField(
        source="version.hash", help_text="Of its text or, in a set that holds no constitution, of its rules."
    )
    version = serializers.IntegerField(source="version.version")
    first_used_at = serializers.IntegerField(source="version.first_used_at", allow_null=True)
    rules = RuleSerializer(source="version.book.rules", many=True)
    payees = PayeeSerializer(
        source="version.book.payees", many=True, allow_null=True, help_text="Null where anyone may be paid."
    )
    text = OptionalTextField(source="version.text", help_text="The TOML that is on chain.")
    difference = RuleChangesSerializer(
        source="changes", allow_null=True, help_text="From the version before."
    )
    change = serializers.IntegerField(source="change.number", allow_null=True, help_text="That made it.")
    decision = serializers.IntegerField(source="change.decision.number", allow_null=True)
    reason = serializers.CharField(
        source="change.proposal.text.rationale", allow_null=True, help_text="Its proposer's."
    )


class CurrentConstitution(APIView):
    """The constitution in force."""

    @extend_schema(responses=ConstitutionSerializer)
    def get(self, request: Request) -> Response:
        network = current_network()
        if (version := current_version(network, len(network.sets), cursor_of(request).now)) is None:
            raise Http404("Nothing that carries this network's constitution is held here yet.")
        return Response(ConstitutionSerializer(find_version(version.hash) or VersionPresenter(version)).data)


class ConstitutionVersions(ListAPIView[Any]):
    """Every version, newest first. The first page has all that are on chain."""

    queryset = models.Constitution.objects.all()
    serializer_class = ConstitutionSerializer
    ordering = ("-first_used_at", "-hash")

    def paginate_queryset(self, queryset: Any) -> Any:
        on_chain = [] if self.request.query_params.get("cursor") else present_versions_on_chain()
        return [*on_chain, *present_stored_versions(super().paginate_queryset(queryset) or [])]


class SettingSerializer(CamelCaseSerializer):
    """A live setting in human units, against its floor."""

    name = serializers.CharField(source="label")
    value = serializers.CharField()
    floor = OptionalTextField()
    met = serializers.BooleanField(allow_null=True)


class SettingsSerializer(CamelCaseSerializer):
    set = BoardField()
    values = serializers.DictField(
        help_text="Settings and seats, by getter. Every number is a string. An old set lacks some."
    )
    shown = serializers.DictField(
        child=SettingSerializer(many=True), help_text="Under the constitution page's headings."
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, str) and len(value) == 42:
        return checksum(value)
    return str(value) if type(value) is int else value


class LiveSettings(APIView):
    """A contract set's settings as they stand."""

    @extend_schema(tags=["constitution"], responses=SettingsSerializer)
    def get(self, request: Request, board: str | None = None) -> Response:
        number = set_number_or_404(board)
        values = {name: value for name, value in models.Settings.of(number).items() if name != "cleared"}
        return Response(
            SettingsSerializer({"set": number, "values": _plain(values), "shown": live_settings(number)}).data
        )


class AdditionSerializer(CamelCaseSerializer):
    when = serializers.CharField()
    text = serializers.CharField()


class QuestionSerializer(CamelCaseSerializer):
    topic = serializers.CharField()
    title = serializers.CharField()
    type = serializers.CharField()
    state = serializers.DictField(child=serializers.CharField(), help_text="What each of its fields holds.")
    instructions = serializers.CharField()
    additions = AdditionSerializer(many=True, help_text="Sentences that join the instructions in some cases.")
    criteria = serializers.DictField(child=serializers.CharField())
    confidence = serializers.CharField(help_text="How it is worked out from the answer.")
    recorded_answer = serializers.CharField()


class Questions(APIView):
    """How Jev is asked, from the code that asks."""

    @extend_schema(tags=["constitution"], responses=QuestionSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(QuestionSerializer(CATALOGUE, many=True).data)
