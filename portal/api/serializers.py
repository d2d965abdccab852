"""The fields and serializers that endpoints share. A number that can pass 2^53 is a string."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db.models import Choices
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from governance.archive.reviews import Basis
from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.constitution.decoding import DecodedCall
from governance.models.sets import NUMBER_BITS

if TYPE_CHECKING:
    Field = serializers.Field[Any, Any, Any, Any]
    Serializer = serializers.Serializer[Any]
else:
    Field, Serializer = serializers.Field, serializers.Serializer

ADDRESS = {"type": "string", "pattern": "^0x[0-9a-fA-F]{40}$", "maxLength": 42, "format": "address"}
OF_ITS_SET = "The task board of its contract set."


def camel(name: str) -> str:
    return re.sub("(?<=[a-z])_([a-z])", lambda match: match[1].upper(), name)


class CamelCaseSerializer(Serializer):
    """A serializer whose fields are declared in snake_case and appear in camelCase."""

    def get_fields(self) -> dict[str, Field]:
        fields = super().get_fields()
        for name, field in fields.items():
            if field.source is None and camel(name) != name:
                field.source = name
            if isinstance(field, serializers.SerializerMethodField):
                field.method_name = field.method_name or f"get_{name}"
        return {camel(name): field for name, field in fields.items()}


@extend_schema_field({"type": "string", "pattern": "^[0-9]+$", "format": "uint256"})
class BigIntField(Field):
    """An amount in base units, or any other integer that the chain does not bound."""

    def to_representation(self, value: int) -> str:
        return str(value)


@extend_schema_field(ADDRESS)
class AddressField(Field):
    """With its checksum. An empty column is null."""

    def to_representation(self, value: str) -> str | None:
        return checksum(value) if value else None


@extend_schema_field({"type": "string", "pattern": "^0x([0-9a-f]{2})*$", "format": "hex"})
class HexField(Field):
    """A hash or calldata. An empty text column is null."""

    def to_representation(self, value: str | bytes) -> str | None:
        return (value or None) if isinstance(value, str) else f"0x{value.hex()}"


class ChoiceNameField(serializers.ChoiceField):
    """A numbered choice, by its name: `not-hired` for `RefundReason.NOT_HIRED`."""

    def __init__(self, numbered: type[Choices], **options: Any) -> None:
        self.words = {choice.value: choice.name.lower().replace("_", "-") for choice in numbered}
        super().__init__(list(self.words.values()), **options)

    def to_representation(self, value: Any) -> str:
        return self.words[value]


class StringListField(serializers.ListField):
    child = serializers.CharField()


class OptionalTextField(serializers.CharField):
    """Words that there may be none of, which is null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


class PartyField(serializers.CharField):
    """An address with its checksum, or a house model's name. An empty one is null."""

    def to_representation(self, value: str) -> Any:
        return checksum(value) if re.fullmatch("0x[0-9a-f]{40}", value) else value or None


class BoardField(AddressField):
    """A contract set, by the address of its task board."""

    @cached_property
    def boards(self) -> list[str]:
        return [checksum(each.board.address) for each in reversed(current_network().sets)]

    def to_representation(self, value: Any) -> str:
        return self.boards[int(value) - 1]


@extend_schema_field({"type": "integer"})
class NumberField(Field):
    """A foreign key to another row of the same set, as that row's id on chain."""

    def to_representation(self, value: int) -> int:
        return value % (1 << NUMBER_BITS)


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="Its id on chain, which restarts in each set.", **options)


class SummarySerializer(CamelCaseSerializer):
    """The first line of its page."""

    headline = serializers.CharField()
    sentence = serializers.CharField()
    note = OptionalTextField()


class MomentSerializer(CamelCaseSerializer):
    """One entry of a proposal's or a change's timeline."""

    title = serializers.CharField(source="label")
    at = BigIntField()
    detail = OptionalTextField()
    future = serializers.BooleanField()


class ClaimSerializer(CamelCaseSerializer):
    """The proposer's own words, which need not be true. The review says what the call does."""

    title = serializers.CharField()
    rationale = serializers.CharField()
    current = serializers.CharField()
    proposed = serializers.CharField()


class CallSerializer(CamelCaseSerializer):
    target = AddressField()
    data = HexField()  # type: ignore[assignment]
    function = serializers.CharField(source="name", help_text="`unknown` unless the data decodes exactly.")
    args = serializers.SerializerMethodField(allow_null=True, help_text="As the judge is shown them.")

    def get_args(self, call: DecodedCall) -> list[Any] | None:
        return call.json_args


class DifferenceSerializer(CamelCaseSerializer):
    """One field of a call, in human units."""

    name = serializers.CharField(source="field.name")
    label = serializers.CharField()  # type: ignore[assignment]
    before = serializers.CharField(allow_null=True, help_text="Null when unknown, or not a setting.")
    after = serializers.CharField()
    changed = serializers.BooleanField()


class FloorCheckSerializer(CamelCaseSerializer):
    met = serializers.BooleanField()
    sentence = serializers.CharField()


class ChangedTermSerializer(CamelCaseSerializer):
    label = serializers.CharField()  # type: ignore[assignment]
    before = serializers.CharField()
    after = serializers.CharField()


class RuleChangesSerializer(CamelCaseSerializer):
    """The difference between two constitutions. Names and rules in it are their author's own text."""

    changed = ChangedTermSerializer(source="terms", many=True, help_text="Bounds, payees and the site.")
    rules_removed = StringListField(source="removed")
    rules_added = StringListField(source="added")


class AmendmentSerializer(CamelCaseSerializer):
    text = serializers.CharField(source="new_text")
    difference = RuleChangesSerializer(source="changes")


class ReviewSerializer(CamelCaseSerializer):
    """What a call really does. Only `amendment` holds the proposer's own text."""

    title = serializers.CharField(source="review.title")
    call = CallSerializer(source="review.call")
    basis = serializers.ChoiceField(
        [each.value for each in Basis],
        help_text="Whether `before` is today's value, the one just before the call ran, the one when it"
        " ended without running or, where no event gives that, the one that the judge saw.",
    )
    differences = DifferenceSerializer(source="review.fields", many=True)
    keeps_floors = serializers.BooleanField(source="review.keeps_floors")
    floors = FloorCheckSerializer(source="review.floors", many=True)
    refusals = StringListField(source="review.refusals", help_text="Why the contract would revert.")
    amendment = AmendmentSerializer(source="review.amendment", allow_null=True)
