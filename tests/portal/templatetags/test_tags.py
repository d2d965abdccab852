from datetime import UTC, datetime

import pytest
from django.template import Context, Template
from django.utils.html import strip_tags

ADDRESS = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
NOW = 1_800_000_000


def html(source, **context):
    return Template(source).render(Context(context))


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("usdg", 1_500_000, "1.50 USDG"),
        ("usdg", 0, "0.00 USDG"),
        ("usdg", 2**128 - 1, "340,282,366,920,938,463,463,374,607,431,768.211455 USDG"),
        ("brain", 1, "0.000000000000000001 BRAIN"),
        ("percent", 6250, "62.5%"),
        ("number", 1204, "1,204"),
        ("duration", 172_740, "1 day 23 hours 59 minutes"),
        ("moment", NOW, "2027-01-15 08:00 UTC"),
        ("moment", datetime.fromtimestamp(NOW, UTC), "2027-01-15 08:00 UTC"),
        ("moment", 2**64 - 1, "Unix time 18446744073709551615"),
    ],
)
def test_values_are_shown_exactly(name, value, shown):
    assert strip_tags(html(f"{{{{ value|{name} }}}}", value=value)) == shown


@pytest.mark.parametrize("name", ["usdg", "brain", "percent", "number", "duration", "moment"])
def test_a_missing_value_is_a_dash_and_not_zero(name):
    assert html(f"{{{{ value|{name} }}}}{{{{ absent|{name} }}}}", value=None) == "——"


@pytest.mark.parametrize(
    ("left", "shown"),
    [
        (172_799, "in 1 day 23 hours 59 minutes"),
        (61, "in 1 minute 1 second"),
        (0, "just now"),
        (-4000, "1 hour 6 minutes ago"),
        (2**64 - 1 - NOW, "in 213,503,982,313,767 days 23 hours"),
    ],
)
def test_a_countdown_runs_on_chain_time_and_keeps_its_days(left, shown):
    assert strip_tags(html("{% countdown at %}", at=NOW + left, chain_now=NOW)) == shown


def test_a_countdown_never_falls_back_to_the_plain_clock():
    with pytest.raises(KeyError, match="chain_now"):
        html("{% countdown at %}", at=NOW)


def test_an_address_is_checksummed_and_copied_whole():
    short = html("{% address a %}", a=ADDRESS.lower())
    assert strip_tags(short) == "0x5aAe…eAed"
    assert f'data-copy="{ADDRESS}"' in short
    assert strip_tags(html("{% address a whole=True %}", a=ADDRESS.lower())) == ADDRESS


@pytest.mark.parametrize(
    "source",
    ["{{ t|outside }}", "{{ t|revealed }}", "{% code t %}", "{% document t %}", "{% bar t 1 %}"],
)
def test_outside_text_stays_text_and_shows_its_hidden_characters(source):
    page = html(source, t="<img src=x>\u202eexe\ud800")
    assert "<img" not in page
    assert "\u202e" not in page
    assert "&lt;U+202E&gt;" in page
    assert "&lt;U+D800&gt;" in page


@pytest.mark.parametrize(("value", "tone"), [(6999, "tone-bad"), (7000, "tone-good")])
def test_a_bar_says_whether_it_reaches_its_threshold(value, tone):
    bar = html('{% bar "Passes" value threshold=7000 %}', value=value)
    assert tone in bar
    assert "needs 70%" in bar
