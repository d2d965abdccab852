import pytest

from decisions.advice.quality.reports import evaluate, read_cases
from decisions.advice.tables.rows import Row
from governance.advice.figures import count_decisions


@pytest.fixture
def report(db, jev):
    case = {"brief": "A private brief", "levels": "Right\nWrong", "result": "A private result"}
    rows = [
        Row(n, {**case, "id": f"private-{word}", "expected": word})
        for n, word in enumerate(("accept", "reject"))
    ]
    return evaluate(read_cases(rows), title="Spring <set>")


def test_a_report_is_public_only_while_it_is_published_and_never_its_cases(report, staff, client):
    public, own = f"/quality/{report.pk}/", f"/operator/reports/{report.pk}/"
    assert client.get(public).status_code == 404
    assert "private-reject" in staff.get(own).text

    staff.post(own, {"publish": ""})
    pages = [client.get(path).text for path in (public, "/quality/", "/api/v1/quality/reports/")]
    assert all("Custom endpoint (not known to be Jev)" in page and "private" not in page for page in pages)
    assert "Spring &lt;set&gt;" in pages[1]
    assert "When it said 90%, pay was due in 1 of 2 cases." in pages[0]
    assert "prompt injection" in pages[0]

    staff.post(own, {"unpublish": ""})
    assert client.get(public).status_code == 404
    assert "Spring" not in client.get("/quality/").text + client.get("/api/v1/quality/reports/").text


def test_the_chains_figures_are_read_and_not_counted_by_the_page(
    market, brain, client, django_assert_max_num_queries
):
    market.delivered()
    brain()
    count_decisions()
    with django_assert_max_num_queries(5) as queries:
        page = client.get("/quality/").text
    assert not any("governance_decision" in query["sql"] for query in queries)
    assert "On chain: Custom endpoint (not known to be Jev)" in page
    assert "Grades by confidence. 90% to 100%: 1." in page
    assert not any(judge["fromJev"] for judge in client.get("/api/v1/quality/").json()["judges"])
