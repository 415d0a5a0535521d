import csv
import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.tables import column_name, open_table, plain_cell, safe_cell
from ivr.tables.source import TableError


def read(path, content=None, required=("account", "zip")):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_table(path, required) as table:
        return [(row.number, *(row[name] for name in required)) for row in table]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("account,zip\n007,02134", 2),
        ("\ufeffZIP ; Account\r\n02134 ; 007\r\n;\r\n", 2),
        ('"account"\t"zip"\t\r"007"\t"02134"\t\r', 2),
        ('sep=|\naccount| zip\n007| "02134"\n', 3),
        (
            "Export, by account\nAccount,Zip\n".replace("Zip", "all")
            + "\naccount;zip\n\n007;02134",
            6,
        ),
    ],
)
def test_csv_as_people_save_it(tmp_path, text, number):
    assert read(tmp_path / "t.csv", text) == [(number, "007", "02134")]


def test_json_lines_keep_numbers_as_written_and_may_differ_in_keys(tmp_path):
    text = '{"account": 12345678901234567890}\n\n{"ZIP": 1.50, "Account": null}\n'
    assert read(tmp_path / "t.jsonl", text) == [(1, "12345678901234567890", ""), (3, "", "1.50")]


def test_a_json_array_is_a_table(tmp_path):
    content = '\ufeff\n[\n {"Account": 7,\n  "zip": "02134"},\n {"account": 8, "zip": 1.50}\n]'
    assert read(tmp_path / "t.json", content) == [(1, "7", "02134"), (2, "8", "1.50")]


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (
        ["Title"],
        [],
        ["Account", "ZIP"],
        [7.0, 2134],
        [datetime.date(1985, 3, 4), 0.1 + 0.2],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "00000"
    book.save(tmp_path / "t.XLSX")
    assert read(tmp_path / "t.XLSX") == [(4, "7", "02134"), (5, "1985-03-04", "0.3")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", '"account";"city"\n', "no header with the column zip"),
        ("t.csv", "account,zip,ZIP\n", "two columns are named zip"),
        ("t.csv", "account,zip\n1,02134\n2", "row 3: the file ends in the middle"),
        ("t.csv", "account,zip\n1,2,3\n", "row 2: more cells"),
        ("t.csv", 'account,zip\n1,"2\n3,"4"\n', "row 2: a quote"),
        ("t.csv", "account,zip\né,1".encode("cp1252"), "not UTF-8"),
        ("t.csv", "account,zip".encode("utf-16")[:-1], "not UTF-16"),
        ("t.json", '[{"account": "é", "zip": 2}]'.encode("cp1252"), "not UTF-8"),
        pytest.param("t.csv", "x" * 2_000_000, "a line has over", id="long"),
        ("t.jsonl", '{"account": 1, "zip": 2}\n[1]', "row 2: expected JSON Lines"),
        pytest.param("t.jsonl", "[" * 100_000, "nested too deeply", id="deep"),
        ("t.json", '[{"account": 1, "zip": 2},\n]', "not valid JSON"),
        ("t.json", '[{"account": 1, "zip": 2}, 3]', "row 2: expected JSON Lines"),
        ("t.xlsx", "account,zip", "not an XLSX"),
        ("t.xls", "", "save it as XLSX"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(TableError, match=message):
        read(tmp_path / name, content)


def test_headings_have_one_form():
    forms = [" Birth Date", "BIRTH-DATE", "birthDate", "birth__date*"]
    assert set(map(column_name, forms)) == {"birth_date"}


CELLS = st.text('ab1,;|\t"\n é', min_size=1).filter(lambda text: text == text.strip())


@given(rows=st.lists(st.tuples(CELLS, CELLS), max_size=4), separator=st.sampled_from(",;\t|"))
def test_any_cells_come_back_under_any_separator(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("account", "zip"), *rows])
    assert [row[1:] for row in read(path)] == rows


@given(st.text("=+-@a1(\t\r "))
def test_a_safe_cell_is_no_formula_and_reads_back(text):
    assert not safe_cell(text).lstrip().startswith(tuple("=+-@"))
    assert plain_cell(safe_cell(text.strip())) == text.strip()
