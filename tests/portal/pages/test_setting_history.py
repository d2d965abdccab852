import pytest

from portal.presenters.plots import compact, step_plot, value_axis
from portal.presenters.setting_history import SETTINGS
from tests.support.market import DAY


def history(client, setting):
    values = client.get("/api/v1/settings/history/", {"setting": setting}).json()["results"]
    return [(each["value"], each["setBy"], each["change"]) for each in values]


def test_each_value_comes_with_what_set_it(market, sync, client):
    fee, treasury = str(market.read(market.board.call("feeBps"))), market.executor.address
    lower = market.change(market.board.call("setFee", 175, treasury))
    market.change(market.board.call("setFee", 175, market.admin))
    head = market.head()
    rise = market.change(market.board.call("setFee", 200, market.admin))
    market.send(market.gate.call("setWatcher", market.poster), market.guardian)
    market.pause(by=market.poster)
    market.skip(4 * DAY)
    sync()

    fees = [(fee, "deployment", None), ("175", "change", lower), ("200", "change", rise)]
    assert history(client, "feeBps") == fees
    assert history(client, "paused")[1:] == [(True, "direct-call", None), (False, "lapse", None)]
    first = client.get("/api/v1/settings/history/?setting=feeBps&limit=2").json()
    assert [each["shown"] for each in client.get(first["next"]).json()["results"]] == ["2%"]
    everything = client.get("/api/v1/settings/history/?limit=200").json()["results"]
    assert {each["setting"] for each in everything} == SETTINGS.keys()
    assert client.get("/api/v1/settings/history/?setting=fee").status_code == 400
    sheet = b"".join(client.get("/api/v1/settings/history.csv?setting=feeBps").streaming_content).decode()
    assert f",change,Change {rise},{rise},0x" in sheet.splitlines()[-1]
    page = client.get("/settings/feeBps/").text
    assert "1.75% from " in page
    assert f'<a href="/changes/{lower}/">' in page
    assert f'<a href="/changes/{rise}/">' in client.get("/settings/").text

    market.reorg(market.head() - head)
    sync()
    assert history(client, "feeBps") == fees[:2]


@pytest.mark.parametrize("most", [0, 1, 7, 250, 10_000, 2**256 - 1])
def test_an_axis_holds_any_value_in_a_few_short_labels(most):
    scale, ticks = value_axis(most, compact)
    assert 2 <= len(ticks) <= 5
    assert all(len(tick.text) <= 7 for tick in ticks)
    assert 0 <= scale.down(most) <= 100


def test_a_plot_of_many_points_stays_small_and_ends_on_the_last():
    plot = step_plot("", [(day * DAY, day % 100, "") for day in range(5_051)], 5_050 * DAY, compact)
    assert len(plot.line) < 6_000
    assert plot.line.endswith("V50.0H100")
