import pytest

from governance.chain.identifiers import house_model_id
from governance.chain.units import UnitError
from governance.constitution.catalogue import SETTERS, parse_calldata
from tests.support.settings_calls import ROUTER, setting


@pytest.mark.parametrize("function", SETTERS)
def test_a_form_filled_with_live_values_reads_back_the_same(function):
    values = setting(function).values
    for field in SETTERS[function].fields:
        samples = [values[field.name]]
        if field.unit.is_number:
            samples += [field.least, field.most or 1000, field.most or 1000 * 10**6]
        for value in samples:
            assert field.parse(field.unit.show(value)) == value


@pytest.mark.parametrize(
    ("function", "field", "typed", "value"),
    [
        ("setFee", "feeBps", " 2,5 % ", 250),
        ("setFee", "feeRouter", ROUTER.lower(), ROUTER.lower()),
        ("setParameters", "timelock", "1.5 Days", 129_600),
        ("setAppealConfig", "window", "0", 0),
        ("setModel", "id", " Claude", house_model_id("claude")),
        ("setModel", "price", "1.5000000", 1_500_000),
        ("setPaused", "paused", "TRUE", True),
    ],
)
def test_a_value_is_read_as_people_type_it(function, field, typed, value):
    assert SETTERS[function].field(field).parse(typed) == value


@pytest.mark.parametrize(
    ("function", "field", "typed", "cause"),
    [
        ("setFee", "feeBps", "11", "at most 10%"),
        ("setFee", "feeBps", " ", "Fill this in"),
        ("setFee", "feeRouter", ROUTER.replace("aA", "Aa"), "checksum"),
        ("setParameters", "timelock", "48", "its unit"),
        ("setParameters", "timelock", "59 min", "at least 1 hour"),
        ("setParameters", "houseTasksPerDay", str(2**32), "at most 4294967295"),
        ("setModel", "id", "cluade", "one of claude"),
        ("setPaused", "paused", "maybe", "yes or no"),
        ("transfer", "amount", "1,000", "ambiguous"),
    ],
)
def test_a_value_that_cannot_be_used_names_the_cause(function, field, typed, cause):
    with pytest.raises(UnitError, match=cause):
        SETTERS[function].field(field).parse(typed)


def test_pasted_calldata_may_be_wrapped_but_not_cut():
    assert parse_calldata(" 0XA905\r\n9cbb 00\n") == bytes.fromhex("a9059cbb00")
    for typed, cause in (("0xa9059cbb0", "odd number"), ("0xa905", "8 digits"), ("setFee(1)", "hex digits")):
        with pytest.raises(UnitError, match=cause):
            parse_calldata(typed)
