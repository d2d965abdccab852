import io
import zipfile
from datetime import date

import openpyxl
import pytest

from decisions.advice.errors import UnreadableFile
from decisions.advice.tables.files import read_path, read_rows
from decisions.advice.tables.rows import MAX_BYTES, SkippedRows

CLEAN = [{"brief": "Add 1, 2 and 3", "answer_key": "6"}, {"brief": 'Say "é"\ntwice', "answer_key": "é é"}]
BODY = '"Add 1, 2 and 3",6\n"Say ""é""\ntwice",é é\n'


def read(data, name="set.csv", **options):
    data = data.encode() if isinstance(data, str) else data
    return list(read_rows(io.BytesIO(data), name, **options))


def values(data, name="set.csv", **options):
    return [row.values for row in read(data, name, **options)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "brief,answer_key\n" + BODY,
        "\ufeff" + ("brief,answer_key\n" + BODY).replace("\n", "\r\n"),
        " Brief , ANSWER  Key \n" + BODY,
        "House tasks\nExported:,today\n\nbrief,answer_key\n,\n" + BODY + "\n\n",
        "```csv\nbrief,answer_key\n---,---\n" + BODY + "```\n",
        "brief,answer_key,,\n" + BODY + "brief,answer_key\n",
        'brief;answer_key\nAdd 1, 2 and 3;6\n"Say ""é""\ntwice";é é\n',
        'sep=|\nbrief|answer_key\nAdd 1, 2 and 3|6\n"Say ""é""\ntwice"|é é\n',
        'Tasks, all of them\nbrief\tanswer_key\nAdd 1, 2 and 3\t6\n"Say ""é""\ntwice"\té é\n',
    ],
)
def test_csv_as_people_save_it_gives_the_clean_rows(text):
    assert values(text) == CLEAN


def test_the_three_formats_give_the_same_rows():
    sheet = [["Tasks"], [], ["Brief", "Answer key"], ["Add 1, 2 and 3", 6], [], ['Say "é"\ntwice', "é é"]]
    lines = '{"Brief": "Add 1, 2 and 3", "answer key": "6"}\n\n'
    lines += '{"brief": "Say \\"é\\"\\ntwice", "answer_key": "é é"}'
    assert values(workbook(Notes=[["Read me"], ["first"]], Tasks=sheet), "set.xlsx") == CLEAN
    assert values(lines, "set.jsonl") == CLEAN


def test_a_row_keeps_the_number_that_its_file_shows():
    assert [row.source_row for row in read('Title\n\na,b\n"1\n1",2\n\n3,4\n')] == [4, 6]
    assert [row.source_row for row in read('\n{"a": 1}\n\n{"a": 2}\n', "set.jsonl")] == [2, 4]


def test_a_row_of_sums_is_not_data_but_a_task_called_total_is():
    rows = values("title,brief,bounty\nTotal,Add them up,2\nTotal,,2\n")
    assert rows == [{"title": "Total", "brief": "Add them up", "bounty": "2"}]


def test_an_unnamed_index_column_does_not_hide_the_header():
    assert values(",brief\n0,One\n") == [{"column_1": "0", "brief": "One"}]


def test_one_column_of_prose_is_not_split():
    assert values("brief\nOne; two\nThree | four\nFive\n") == [
        {"brief": text} for text in ("One; two", "Three | four", "Five")
    ]


def test_cells_are_read_as_a_spreadsheet_shows_them():
    data = workbook(S=[["a", "b", "c", "d"], [0.1 + 0.2, 12.0, date(2024, 1, 31), True]])
    assert values(data, "set.xlsx") == [{"a": "0.3", "b": "12", "c": "2024-01-31", "d": "TRUE"}]


def test_one_of_several_tables_must_be_named():
    data = workbook(Old=[["a", "b"], [1, 2]], New=[["a", "b"], [3, 4]])
    with pytest.raises(UnreadableFile, match='"Old", "New"'):
        read(data, "set.xlsx")
    assert values(data, "set.xlsx", sheet="new") == [{"a": "3", "b": "4"}]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", "a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has a value"),
        ("a.csv", "a,b,c\n1,2,3,4\n5,6,7,8\n", "Row 2 has a value"),
        ("a.csv", "brief,answer\nAdd,6,easy,new\nHalve,2,hard,old\n", "Row 2 has a value"),
        ("a.csv", "fruit,colour\nfig,red,soft,sweet\nlime,green,hard,sour\n", "Row 2 has a value"),
        ("a.csv", "surname\nSmith,John\nDoe,Jane\n", "Row 2 has a value"),
        ("a.csv", "surname\nSmith;John\nDoe;Jane\n", "Row 2 has a value"),
        ("a.xlsx", workbook(S=[["brief"], ["Add", "six"], ["Halve", "two"]]), "Row 2 has a value"),
        ("a.csv", 'a,b\n1,2\n"3,4\n5,6\n', "line 3 has a quote"),
        ("a.csv", "Brief,brief\n1,2\n", '"brief" twice'),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,b\n1,2\n" + "," * 1_000_001, "Line 3 has more separators"),
        ("a.csv", "One and one,2\nTwo and two,4\n", "Add a header row"),
        ("a.csv", "a,b\né,2\n".encode("cp1252"), "not UTF-8"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "Line 2 is not JSON"),
        ("a.jsonl", '{"a": 1}\n7\n', "Line 2 is not a JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}', '"a" twice'),
        ("a.jsonl", '{"a": 1e999}', "not a JSON number"),
        ("a.jsonl", '{"a":' + "[" * 40 + "]" * 40 + "}", "nested deeper"),
        ("a.jsonl", '{"a":' + "[" * 100_000, "nested deeper"),
        ("a.xlsx", "a,b\n1,2\n", "not an xlsx"),
        ("a.xlsx", workbook(S=[["a", "b"], [1, 2], [1, "=A2+1"]]), "B3 holds a formula"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(data, name)


def test_a_file_past_the_cap_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UnreadableFile, match="100 MB"):
        next(read_path(tmp_path / "big.csv"))


def test_a_zip_bomb_is_refused_before_it_is_unpacked():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(12 * 10**6))
    with pytest.raises(UnreadableFile, match="unpacks to 12 MB"):
        read(file.getvalue(), "set.xlsx")


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("brief", ["Hello, world", "Add 1, 2 and 3", "What is this, really?"]),
        ("brief", ["One", "Two, three", "Four, five", "Six, seven"]),
        ("person", ["Smith, John", "Doe, Jane", "Roe, Ann"]),
        ("riddles", ["If I have 2, and you 3", "What is red, round and sweet?"]),
    ],
)
def test_a_list_with_commas_keeps_its_header_and_every_row(heading, lines):
    assert values("\n".join([heading, *lines])) == [{heading: line} for line in lines]


@pytest.mark.parametrize("title", ["Fruit prices\n", "Fruit\n\n", "Prices for 2024\n"])
def test_a_title_is_still_told_from_a_header(title):
    assert values(title + "fruit,price\nfig,2\nlime,3\n")[0] == {"fruit": "fig", "price": "2"}


def test_every_row_that_is_left_out_is_named():
    left_out, header = SkippedRows(), "brief,key,bounty\n"
    text = f"Tasks\n\n{header},,(USDG)\n---,---\nAdd,a,2\n{header}Halve,b,3\n{header}Total,,5\n"
    assert [row.source_row for row in read(text, left_out=left_out)] == [6, 8]
    assert left_out.notices == [
        "Left out row 1: a title or note above the header in row 3.",
        "Left out row 4: units under the header.",
        "Left out row 5: a rule or a fence.",
        "Left out rows 7, 9: the header again.",
        "Left out row 10: totals.",
    ]


@pytest.mark.parametrize(
    ("second", "is_data"),
    [(",kg", False), ("text,%", False), ("(name),[m]", False), ("fig,n/a", True), (",4", True)],
)
def test_units_under_the_header_are_not_data(second, is_data):
    assert len(values(f"fruit,size\n{second}\nlime,2\npear,3\n")) == 2 + is_data


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        (0.25, "0%", "25%"),
        (0.07125, "0.00%", "7.13%"),
        (501, "00000", "00501"),
        (5550123, "000\\-0000", "555-0123"),
        (2.5, "0.00", "2.50"),
        (2.5, "0.0#", "2.5"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234, "#,##0_);[Red](#,##0)", "(1,234)"),
        (9, "#,##0.00\\ [$€-407]", "9.00 €"),
        (1234.5, "0.00E+00", "1234.5"),
        (0.5, "# ?/?", "0.5"),
        (501, "@", "501"),
    ],
)
def test_a_number_is_read_as_its_format_shows_it(number, number_format, shown):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["brief", "answer_key"])
    book.active.append(["How much?", number])
    book.active["B2"].number_format = number_format
    book.save(file)
    assert values(file.getvalue(), "set.xlsx") == [{"brief": "How much?", "answer_key": shown}]
