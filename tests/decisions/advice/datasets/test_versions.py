import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from decisions.advice.datasets import versions
from decisions.advice.datasets.exact import check_exact
from decisions.advice.datasets.house import stop_supplying, supply_house_tasks, take_house_row
from decisions.advice.datasets.versions import find_version, rows_of
from decisions.advice.errors import AdviceError
from decisions.models import Dataset, DatasetRow, DatasetVersion


def dataset(*arguments):
    out = io.StringIO()
    call_command("dataset", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "House Tasks.csv"
    path.write_text("Tasks\n\nBrief;Answer key\n1 + 1;2\n\n2 + 2;4\n")
    return path


def test_a_dry_run_prints_the_rows_without_a_database(file):
    assert json.loads(dataset("import", file, "--dry-run", "--json")) == {
        "rows": [{"brief": "1 + 1", "answer_key": "2"}, {"brief": "2 + 2", "answer_key": "4"}]
    }


def test_a_changed_file_is_a_new_version_and_the_old_one_stays(db, file):
    assert dataset("import", file).startswith("Stored: house-tasks@1: 2 rows")
    assert dataset("import", file).startswith("Unchanged: house-tasks@1")
    file.write_text("brief,answer_key\n3 + 3,6\n")
    dataset("import", file)

    assert [(one["version"], one["rows"]) for one in json.loads(dataset("list", "--json"))] == [(2, 1)]
    assert "row 6: {'brief': '2 + 2'" in dataset("show", "House Tasks@1")
    with pytest.raises(TypeError, match="never changes"):
        find_version("house-tasks").rows.get().save()
    dataset("delete", "house-tasks")
    with pytest.raises(CommandError, match="no dataset"):
        dataset("show", "house-tasks")


def test_a_file_with_a_bad_last_row_stores_nothing(db, file):
    file.write_text("a,b\n" + "1,2\n" * 100 + "1,2,3\n")
    with pytest.raises(CommandError, match="Row 102") as raised:
        dataset("import", file)
    assert (raised.value.returncode, Dataset.objects.exists()) == (2, False)


def test_a_dataset_is_deleted_in_short_writes(sums, store, monkeypatch):
    monkeypatch.setattr(versions, "ROWS_A_WRITE", 4)
    kept, doomed, written = store([{"a": "1"}], "kept"), sums(10).dataset, []

    def count(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith("DELETE"):
            written.append(context["cursor"].rowcount)
        return result

    with connection.execute_wrapper(count):
        versions.delete_dataset(doomed)
    assert max(written) == 4
    assert (Dataset.objects.get(), DatasetRow.objects.get().version) == (kept.dataset, kept)


def test_a_deletion_that_was_killed_shows_nothing_and_is_finished_by_the_next_import(sums, monkeypatch):
    supply_house_tasks(version := sums(3))
    with monkeypatch.context() as killed:
        killed.setattr(versions, "clear_leftovers", lambda: None)
        versions.delete_dataset(version.dataset)
    assert (list(DatasetVersion.objects.newest_of_each()), take_house_row()) == ([], None)

    assert sums(2).number == 1
    assert (Dataset.objects.get().supplies_house_tasks, DatasetRow.objects.count()) == (False, 2)


@pytest.fixture
def during_the_next_import(db):
    """Runs a function once the import has stored its rows, and before it numbers their version."""
    waiting, due = [], []

    def watch(execute, sql, *arguments):
        if due:
            due.pop()()
        elif waiting and sql.startswith('INSERT INTO "decisions_datasetrow"'):
            due.append(waiting.pop())
        return execute(sql, *arguments)

    with connection.execute_wrapper(watch):
        yield waiting.append
    assert not waiting + due


def test_a_file_sent_again_while_it_is_being_imported_makes_one_version(sums, during_the_next_import):
    during_the_next_import(lambda: sums(2))
    assert sums(2).number == 1
    assert (DatasetVersion.objects.count(), DatasetRow.objects.count()) == (1, 2)


def test_an_import_says_so_when_its_dataset_is_deleted_meanwhile(sums, during_the_next_import):
    first = sums(1)
    during_the_next_import(lambda: versions.delete_dataset(first.dataset))
    with pytest.raises(AdviceError, match="deleted during the import"):
        sums(2)
    assert not DatasetRow.objects.exists()


def test_any_text_comes_back_as_it_was_read(store):
    row = {"z": "nul \x00, half \ud800, \u2028 and \\u", "a": [2**70, None]}
    assert [list(one.values.items()) for one in rows_of(store([row]))] == [list(row.items())]


def test_exact_checks_name_the_rows(store):
    version = store([{"q": "Two  é", "a": "x"}, {"q": " ", "a": "y"}, {"q": "TWO e\u0301", "a": "z" * 9}])
    found = check_exact(version, max_length=8)

    assert [(e.source_row, e.detail) for e in found.empty.examples] == [(3, "nothing in q")]
    assert [e.source_row for e in found.too_long.examples] == [4]
    assert found.duplicate.rows == 0
    assert check_exact(version, ["Q"]).duplicate.examples[0].detail == "the same as row 2"
    assert "Empty: 0" in dataset("check", "sums", "--columns", "a")
    with pytest.raises(CommandError) as raised:
        dataset("check", "sums")
    assert raised.value.returncode == 1


def test_a_semantic_check_runs_to_the_end_from_the_command(sums, jev):
    jev.answer({"yes": 1})
    sums(210)
    assert "answer_support: 210 passed" in dataset(
        "check", "sums", "--evidence", "brief", "--answer", "answer_key"
    )
    assert len(dataset("results", "sums").splitlines()) == 210


def test_only_a_marked_dataset_supplies_house_tasks(sums):
    version = sums(2)
    assert take_house_row() is None
    dataset("house", "sums", "on")
    row = take_house_row()
    stop_supplying(version)

    assert (row.brief.title, row.brief.text, row.answer_key, row.source_row) == ("0 + 1", "0 + 1", "1", 2)
    assert take_house_row() is None


def test_a_brief_is_handed_out_once_whatever_is_imported_later(sums):
    supply_house_tasks(sums(2))
    taken = [take_house_row()]
    versions.delete_dataset(sums(3).dataset)
    supply_house_tasks(sums(3))
    taken += iter(take_house_row, None)
    assert [row.answer_key for row in taken] == ["1", "2", "3"]


@pytest.mark.parametrize(("column", "typed"), [("passIndex", "1"), ("Pass index", "1.0"), ("Pass", "1,00")])
def test_the_lowest_paid_level_is_read_however_it_is_typed(db, file, column, typed):
    file.write_text(f'Brief;Answer key;Levels;{column}\n1 + 1;2;"Great\nGood\nBad";{typed}\n')
    dataset("import", file)
    dataset("house", "house-tasks", "on")
    assert take_house_row().brief.paid_levels == ("Great", "Good")


def test_rows_that_cannot_be_posted_are_named_and_skipped(store):
    version = store(
        [
            {"brief": "No key", "answer_key": " "},
            {"brief": "Leaks\n```answer key\n4\n```", "answer_key": "4"},
            {"brief": "Fine", "answer_key": 0, "levels": ["Great", "Good", "Bad"], "pass": 1},
        ]
    )
    assert [example.source_row for example in supply_house_tasks(version).examples] == [2, 3]
    row = take_house_row()
    assert (row.answer_key, row.brief.paid_levels) == ("0", ("Great", "Good"))
    with pytest.raises(AdviceError, match='no column "answer_key"'):
        supply_house_tasks(store([{"brief": "x"}], "keyless"))
