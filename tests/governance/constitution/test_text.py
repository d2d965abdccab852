import pytest

from governance.constitution.floors import BOUNDABLE
from governance.constitution.text import DEFAULT, DEFAULT_FOR_TESTING, ConstitutionError, parse, read_file
from tests.support.settings_calls import ROUTER

RULE = '[[rule]]\ntext = "Be fair."\n'


def test_our_constitution_bounds_every_setting_and_names_no_payee():
    floors = parse(DEFAULT).floors
    assert all(floors.of(field) for field in BOUNDABLE.values())
    assert floors.payees == ()
    assert floors.describe(BOUNDABLE["timelock"]) == "at least 1 day and at most 7 days"
    assert parse(DEFAULT_FOR_TESTING).floors.describe(BOUNDABLE["timelock"]).startswith("at least 1 hour")


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + DEFAULT, DEFAULT.replace("\n", "\r\n"), DEFAULT.replace("\n", "\r"), f"\n{DEFAULT}\n\n"],
    ids=["byte order mark", "Windows", "old Mac", "blank lines"],
)
def test_the_text_on_chain_is_the_same_however_the_file_was_saved(saved, tmp_path):
    (file := tmp_path / "ours.toml").write_bytes(saved.encode())
    assert read_file(file) == DEFAULT


def test_names_and_amounts_are_read_as_people_type_them():
    typed = parse(
        f'{RULE}Min_Bounty = {{ MIN = 0.1, max = "1,000.00 usdg" }}\nfee.max = "2,5 %"\n'
        f'[Payees]\n"The  fund" = " {ROUTER} "'
    )
    clean = parse(
        f'{RULE}min-bounty = {{ min = "0.1", max = "1000" }}\nfee = {{ max = "2.5%" }}\n'
        f'[payees]\n"The fund" = "{ROUTER.lower()}"'
    )
    assert typed == clean
    assert [floor.limit for floor in typed.floors.bounds] == [100_000, 10**9, 250]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "It needs a rule"),
        ('[rule]\ntext = "Be fair."', "It needs a rule"),
        ('[[rules]]\ntext = "Be fair."', "unknown name, rules. Did you mean rule?"),
        ("[[rule]]\ntext = “Be fair.”", "line 2.*straight quotes"),
        (RULE + "fee = { max = 5% }", "line 3.*in quotes"),
        (RULE + 'text = "Be kind."', r"\[\[rule\]\] line missing"),
        (RULE + 'fees = { max = "5%" }', "Rule 1 has an unknown name, fees. Did you mean fee?"),
        (RULE + 'fee = "5%"', "Rule 1, fee: write a bound as"),
        (RULE + "fee = { max = 500 }", "with its sign"),
        (RULE + "timelock = { min = 24 }", "Rule 1, timelock, min: Give a number and its unit"),
        (RULE + 'fee = { min = "5%", max = "4%" }', "min is above its max"),
        (RULE + 'grade-threshold = { min = "96%" }', "always at most 95%"),
        (RULE + 'timelock = { max = "5 min" }', "always at least 1 hour"),
        (RULE + 'transfer = { max = "1,000" }', "ambiguous"),
        ((RULE + 'fee = { max = "5%" }\n') * 2, "Rules 1 and 2 both bound fee"),
        ('[[rule]]\nfee = { max = "5%" }', "Rule 1 needs a text"),
        (f"{RULE}[payees]\nFund = {ROUTER}", "payee Fund must be text in quotes"),
        (f'{RULE}[payees]\nFund = "{ROUTER[:-1]}D"', "payee Fund: This address fails its checksum"),
        (f'{RULE}[payees]\n{ROUTER} = "Fund"', '"Its name" = "0x..."'),
        (f'{RULE}[payees]\nA = "{ROUTER}"\nB = "{ROUTER}"', "A and B have the same address"),
        (RULE + '[site]\ncontact = "javascript:alert(1)"', "an email address, or a link"),
        (RULE * 61, "at most 60 rules"),
        (RULE + "#" * 33_000, "at most 32,768 bytes"),
        ("a = " + "[" * 5_000, "not valid TOML"),
        (RULE + "# \ud800", "not valid TOML"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_mistake_is_refused_with_its_place_and_cause(text, cause):
    with pytest.raises(ConstitutionError, match=cause):
        parse(text)


def test_a_file_in_another_encoding_is_refused_by_name(tmp_path):
    (file := tmp_path / "ours.toml").write_text(DEFAULT, encoding="utf-16")
    with pytest.raises(ConstitutionError, match="Save it again with the encoding UTF-8"):
        read_file(file)
