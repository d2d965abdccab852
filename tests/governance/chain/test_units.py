import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.chain import units
from governance.chain.units import UnitError

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
ADDRESS = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"


@pytest.mark.parametrize("typed", ["1.5000000", " 1.50 ", "1,5", "1.5 usdg", "01.5"])
def test_an_amount_is_read_as_people_type_it(typed):
    assert units.parse_usdg(typed) == 1_500_000


@pytest.mark.parametrize("typed", ["1,234.5", "1.234,5", "1 234,5", "1'234.50", "1234.5"])
def test_thousands_may_be_grouped_where_that_is_clear(typed):
    assert units.parse_usdg(typed) == 1_234_500_000


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("0.0000001", "at most 6 decimals"),
        ("1e3", "exponent"),
        ("NaN", "not a number"),
        ("", "not a number"),
        ("-1", "negative"),
        ("1,000", "ambiguous"),
        ("9" * 40, "at most"),
        ("9" * 100_000, "too long"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_amount_gets_a_message_that_names_the_cause(typed, cause):
    with pytest.raises(UnitError, match=cause):
        units.parse_usdg(typed)


@seeded
@given(st.integers(0, 2**128 - 1))
def test_any_amount_that_is_shown_reads_back_exactly(amount):
    assert units.parse_usdg(units.usdg(amount)) == amount


@seeded
@given(st.integers(0, 2**64 - 1))
def test_any_duration_that_is_shown_reads_back_exactly(seconds):
    shown = units.duration(seconds)
    assert units.parse_duration(shown.replace(",", "")) == seconds


@seeded
@given(st.text("0123456789.,e-+ '_dhm%\u0661\x00", max_size=30) | st.text(max_size=10))
@pytest.mark.slow
def test_any_text_gives_a_whole_number_or_a_message(typed):
    for parse in (units.parse_usdg, units.parse_percent, units.parse_duration):
        try:
            value = parse(typed)
        except UnitError:
            continue
        assert type(value) is int
        assert value >= 0


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90 min", 5_400), ("1,5H", 5_400), ("1 day, 6 hours", 108_000), ("1d6h", 108_000)]
)
def test_a_duration_is_read_as_people_type_it(typed, seconds):
    assert units.parse_duration(typed) == seconds


def test_the_days_of_a_duration_are_not_lost():
    assert units.duration(47 * 3_600 + 59 * 60) == "1 day 23 hours 59 minutes"


def test_a_time_past_the_calendar_stays_exact():
    assert units.moment(2**64 - 1) == "Unix time 18446744073709551615"


def test_an_address_is_taken_in_lower_case_and_refused_with_a_wrong_checksum():
    assert units.parse_address(f" {ADDRESS.lower()} ") == units.parse_address(ADDRESS) == ADDRESS.lower()
    with pytest.raises(UnitError, match="checksum"):
        units.parse_address(ADDRESS.replace("F6", "f6"))
