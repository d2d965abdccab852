"""An endpoint for every action. It prepares and simulates, and the caller's own wallet signs."""

from collections import defaultdict
from typing import Any

from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.chain.network import current_network
from governance.chain.rpc import NodeError
from governance.chain.units import UnitError, parse_address
from governance.constitution.catalogue import SETTERS
from portal.actions.plans import Action, Refusal, Situation
from portal.actions.preparing import Prepared, prepare
from portal.actions.proposing import CALLDATA, ProposalForm
from portal.actions.registry import ACTIONS
from portal.api.errors import Conflict, Unavailable
from portal.api.policies import BoundedJsonParser
from portal.api.queries import Json, check, cleaned, field_schema
from portal.api.serializers import ADDRESS, CamelCaseSerializer, StringListField, camel
from portal.web.lookup import row_or_404, set_number_or_404
from portal.web.throttling import client_of


class StepSerializer(CamelCaseSerializer):
    title = serializers.CharField(help_text="What it does, with every amount that it moves.")
    transaction = serializers.DictField(
        child=serializers.CharField(),
        help_text="For `eth_sendTransaction`: `chainId`, `from`, `to`, `data`, `value` and maybe `gas`.",
    )


class SigningSerializer(CamelCaseSerializer):
    """Sign `message` with `method`, and ask again with the same body and that `signature`."""

    title = serializers.CharField(source="label")
    message = serializers.CharField()
    method = serializers.CharField(
        help_text="`personal_sign` or, for an owner of a Safe, `eth_signTypedData_v4`."
    )


class TrialSerializer(CamelCaseSerializer):
    """What the brief's public tests make of the work. It only advises."""

    tried = serializers.BooleanField(help_text="False if the tests could not be run just now.")
    reason = serializers.CharField(allow_null=True, help_text="Why the work would be refused.")
    words = serializers.CharField()


class PlanSerializer(CamelCaseSerializer):
    description = serializers.CharField()
    warnings = StringListField()
    trial = TrialSerializer(allow_null=True, help_text="For `deliver`, if the brief has tests.")
    sign_first = SigningSerializer(allow_null=True)
    steps = StepSerializer(
        many=True,
        help_text="In order, each after its exact approval. Only the first can be simulated in full, so "
        "send it, wait until it is mined, and ask again if more remained. Empty while `signFirst` is set.",
    )


def _proposal_fields() -> Json:
    """Its form takes on the fields of whichever setting is chosen."""
    uses = defaultdict(list, {"target": [CALLDATA], CALLDATA: [CALLDATA]})
    for setter in SETTERS.values():
        for field in setter.fields:
            uses[field.name].append(f"`{setter.name}` ({field.unit})")
    return {
        name: {"type": "string", "description": f"For {' and '.join(each)}."} for name, each in uses.items()
    }


def body_schema(action: Action) -> Json:
    fields = {camel(name): field for name, field in action.form.base_fields.items()}
    own: Json = {"from": ADDRESS | {"description": "Who will sign."}}
    if action.target:
        own[action.target.KIND] = {"type": "integer", "description": "Its id."}
    elsewhere = {
        "set": ADDRESS | {"description": "A contract set's task board. By default, the active one's."}
    }
    varying = _proposal_fields() if action.form is ProposalForm else {}
    return {
        "type": "object",
        "required": [*own, *(name for name, field in fields.items() if field.required)],
        "properties": own
        | {name: field_schema(field) for name, field in fields.items()}
        | varying
        | elsewhere,
        "additionalProperties": False,
    }


def _prepared(action: Action, body: Json, client: str) -> Prepared:
    try:
        sender = parse_address(body.pop("from"))
    except UnitError as error:
        raise Conflict({"from": str(error)}) from error
    board = body.pop("set", None)
    target = row_or_404(action.target, int(body.pop(action.target.KIND)), board) if action.target else None
    contracts = current_network().numbered(set_number_or_404(board))
    situation = Situation(contracts, sender, target, client=client)
    names = {camel(name): name for name in action.form.base_fields}
    form = action.form({names.get(name, name): value for name, value in body.items()}, situation=situation)
    if unknown := body.keys() - map(camel, form.fields):
        raise Conflict({min(unknown): "This does not go with the other fields."})
    return prepare(action, cleaned(form), situation)


def _plan(prepared: Prepared) -> dict[str, Any]:
    plan, trial = prepared.plan, prepared.trial
    steps = () if plan.signing else prepared.steps
    return {
        "description": plan.description,
        "warnings": (*plan.warnings, trial.words) if trial and trial.warns else plan.warnings,
        "trial": trial,
        "sign_first": plan.signing,
        "steps": [{"title": step.label, "transaction": prepared.transaction(step)} for step in steps],
    }


def endpoint(action: Action) -> URLPattern:
    schema = body_schema(action)

    class Prepare(APIView):
        # Anyone can name any sender, so the answer is the same for everyone.
        authentication_classes = ()
        parser_classes = (BoundedJsonParser,)
        throttle_scope = "simulate"

        @extend_schema(
            tags=["transactions"],
            description=f"{action.title}. {action.intro}".strip(),
            request={"application/json": schema},
            responses=PlanSerializer,
        )
        def post(self, request: Request) -> Response:
            check(schema, request.data)
            try:
                prepared = _prepared(action, dict(request.data), client_of(request))
            except (Refusal, NodeError) as error:
                is_outage = isinstance(error, NodeError) or isinstance(error.__cause__, NodeError)
                raise (Unavailable if is_outage else Conflict)(str(error)) from error
            return Response(PlanSerializer(_plan(prepared)).data)

    return path(f"transactions/{action.name}/", Prepare.as_view())


class ActionFieldSerializer(CamelCaseSerializer):
    name = serializers.CharField()
    type = serializers.CharField(help_text="Its JSON type.")
    required = serializers.BooleanField()  # type: ignore[assignment]
    help = serializers.CharField()


class ActionSerializer(CamelCaseSerializer):
    name = serializers.CharField()
    title = serializers.CharField()
    help = serializers.CharField()
    inputs = ActionFieldSerializer(many=True, help_text="Its fields, apart from `from`.")


class ActionListSerializer(CamelCaseSerializer):
    actions = ActionSerializer(many=True)


def _listed(action: Action) -> Json:
    schema = body_schema(action)
    inputs = [
        {
            "name": name,
            "type": each["type"],
            "required": name in schema["required"],
            "help": each["description"],
        }
        for name, each in schema["properties"].items()
        if name != "from"
    ]
    return {"name": action.name, "title": action.title, "help": action.intro, "inputs": inputs}


class ActionList(APIView):
    """Every action that `transactions/<name>/` prepares, with its fields."""

    @extend_schema(tags=["transactions"], responses=ActionListSerializer)
    def get(self, request: Request) -> Response:
        return Response(ActionListSerializer({"actions": map(_listed, ACTIONS.values())}).data)


urlpatterns = [path("transactions/", ActionList.as_view()), *map(endpoint, ACTIONS.values())]
