"""Exports that could lose or change data unseen, and ordinary ones that must not be refused."""

import datetime
import re
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ivr.answers.kinds import make_kind
from ivr.cli.main import main
from ivr.store.importing.report import Problems, Remarks
from ivr.store.importing.rows import customer_rows
from ivr.store.store import Store
from ivr.tables import open_table
from ivr.tables.source import TableError

DIALOGUE = """
name: shop
identify: {length: 6}
questions:
  - {field: birth_date, kind: date, prompt: Born}
  - {field: zip, kind: digits, length: 5, prompt: Zip}
  - {field: phone, kind: digits, length: [7, 10], prompt: Phone}
"""
HEADER = "account,birth_date,zip,phone\n"
ANN, BOB = "410233,1961-08-09,73301,5125550171\n", "520944,1977-02-21,03301,6035550158\n"
BOTH = {
    "410233": {"birth_date": "1961-08-09", "zip": "73301", "phone": "5125550171"},
    "520944": {"birth_date": "1977-02-21", "zip": "03301", "phone": "6035550158"},
}


@pytest.fixture
def load(data, tmp_path, monkeypatch):
    """Runs `ivr profiles import`, and gives its output with what the store then holds."""
    monkeypatch.chdir(tmp_path)

    def run(content, *options, name="export.csv", dialogue=DIALOGUE):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if dialogue:
            (tmp_path / "d.yaml").write_text(dialogue)
            options += ("--dialogue", "d.yaml")
        words = ["profiles", "import", name, *options]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        with Store.open(data) as store:
            stored = {profile.account: profile.values for profile in store.profiles.all()}
        assert (result.exit_code == 0) == bool(stored), result.output
        return result.output, stored

    return run


def workbook(sheets, name="export.xlsx", hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row.strip().split(",") if isinstance(row, str) else row)
    book.save(name)


@pytest.mark.parametrize("dialogue", [DIALOGUE, None], ids=["dialogue", "none"])
@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}{ANN}{BOB}2,,,\n",
        f"{HEADER}{ANN}{BOB}3\n",
        f"{HEADER}{ANN}{BOB}2,,,",
        f"{HEADER}{ANN}{BOB}\n(2 rows affected)",
        f"{HEADER}{ANN}{BOB}Record count:,2\n",
        f'{HEADER}{ANN}{BOB}\n"Members"\nPrinted on May 3, 2026\nPage 1 of 1\n',
        f"Account,All\n\n{HEADER}{ANN}{HEADER}{BOB}",
        f"{HEADER}{ANN}{BOB}".encode("utf-16"),
        f"\ufeff{HEADER}{ANN}{BOB}".replace(",", "\t").encode("utf-16-be"),
        f"{HEADER}{ANN}{BOB}".replace("0171", "0171 x204").replace("0158", "0158 Ext. 7"),
        f"{HEADER}{ANN}{BOB}".removesuffix("\n"),
    ],
)
def test_footers_counts_extensions_and_utf_16_change_no_profile(load, text, dialogue):
    assert load(text, dialogue=dialogue)[1] == BOTH


@pytest.mark.parametrize("zips", [("733010001", "033014412"), ("73301 0001", "33014412")])
def test_zip_plus_four_needs_no_hyphen(load, zips):
    assert load(HEADER + ANN.replace("73301", zips[0]) + BOB.replace("03301", zips[1]))[1] == BOTH


@pytest.mark.parametrize("dialogue", [DIALOGUE, None], ids=["dialogue", "none"])
def test_null_dates_are_empty_cells(load, dialogue):
    nulls = ["0000-00-00 00:00:00", "00/00/0000", "0001-01-01T00:00:00Z", "12/30/1899", "1/0/1900"]
    nulls += ["31-DEC-9999", "17530101", "99/99/9999", "  /  /    ", "0", "1900-01-01"]
    rows = "".join(f"6000{n:02},{null},73301,5125550171\n" for n, null in enumerate(nulls))
    output, stored = load(HEADER + ANN + rows, dialogue=dialogue)
    assert [account for account in stored if "birth_date" in stored[account]] == ["410233"]
    assert len(stored) == 12
    assert "row 3 and 10 more: took a marker" in output


def test_a_row_of_data_is_never_the_header(load):
    text = f",{HEADER[:-1]},type\n0,{ANN[:-1]},Account\n1,{BOB[:-1]},Lead\n"
    assert load(text, "--skip", "type")[1] == BOTH


def test_a_cell_may_have_several_lines(load):
    text = f'{HEADER[:-1]},home\n{ANN[:-1]},"Flat 2\n14, High St, Leeds, Yorks, UK"\n{BOB[:-1]},\n'
    assert load(text, "--skip", "home")[1] == BOTH


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{HEADER[:-1]},note\n{ANN[:-1]},"tall\n{BOB[:-1]},6 ft 2"\n', "row 2.*stray quote"),
        (f'{HEADER[:-1]},note\n{ANN[:-1]},"tall\n{BOB[:-1]}"\n', "row 2.*stray quote"),
        (HEADER + ANN + BOB[:-4], "row 3: the file ends in the middle"),
        (f"{HEADER}{ANN}{BOB}2,,76602,\n", "row 4.*count of the rows"),
        ("name,zip,account\nAnn Lee,73301,410233\nBob Day,03301,\n", "row 3.*no account"),
        (f"{HEADER}{ANN}Closed accounts\n{BOB}", "row 3.*only text"),
        (f"{HEADER}{ANN}account,zip,birth_date,phone\n", "row 3.*another table"),
        (f"{HEADER}{ANN}{BOB.replace(',', ';')}", "row 3"),
        (f"{HEADER}{ANN}XJB123456,1977-02-21,03301,6035550158\n", "row 3.*the kind `code`"),
        ("account,birth_date\n410233,08/09/1961\n520944,21/02/1977\n", "row 3.*--date-order"),
        ("account,birth_date\n410233,1961-08-08T22:00:00Z\n", "row 2.*--time-zone"),
        ("account,birth_date\n410233,1961-08-09T02:41:07+00:00\n", "row 2.*--time-zone"),
    ],
)
def test_a_file_that_can_mean_two_things_is_refused(load, text, cause):
    output, stored = load(text)
    assert re.search(cause, output), output
    assert not stored


def test_without_a_locale_one_odd_date_does_not_turn_the_column(load):
    rows = "account,birth_date\n1001,08/09/1961\n1002,02/11/1977\n1003,21/02/1977\n"
    assert "row 4" in load(rows, dialogue=None)[0]
    stored = load(rows + "1004,30/01/1950\n", dialogue=None)[1]
    assert stored["1001"] == {"birth_date": "1961-09-08"}


@pytest.mark.parametrize(
    ("written", "zone"),
    [
        ("1981-08-08T23:00:00.000Z", "Europe/London"),
        ("1981-08-08 23:00:00", "Europe/London"),
        ("1981-08-10T02:41:07Z", "America/Chicago"),
        ("1981-08-09T00:00:00Z", "America/Chicago"),
        ("1981-08-09T05:00:00Z", None),
        ("1981-08-09T23:00:00-05:00", None),
    ],
)
def test_a_time_in_utc_gives_the_day_where_the_customer_lives(load, written, zone):
    options = ("--time-zone", zone) if zone else ()
    stored = load(f"account,birth_date\n410233,{written}\n", *options)[1]
    assert stored == {"410233": {"birth_date": "1981-08-09"}}


def test_a_british_hotline_needs_no_time_zone(load):
    text = "account,birth_date\n410233,1981-08-08T23:00:00Z\n"
    assert load(text, "--locale", "en-GB")[1]["410233"] == {"birth_date": "1981-08-09"}
    assert make_kind("date", "en-GB").parse("1981-08-08T23:00:00Z") == "1981-08-09"


def test_the_advice_names_a_column_only_if_it_fits(load):
    output, _ = load(f"account,DOB,ZIP Code,Reference\n{ANN[:-12]},XQ\n")
    advice = re.findall("--map (.*)\\.", output)
    assert advice == ["DOB=birth_date", "'ZIP Code=zip'", "COLUMN=phone"]


@pytest.mark.parametrize("identify", ["{kind: code, pattern: AAA999999999}", None])
def test_accounts_may_have_letters(load, identify):
    text = f"{HEADER}xjb-123456789{ANN[6:]}XJC 223456789{BOB[6:]}"
    output, stored = load(text, dialogue=identify and DIALOGUE.replace("{length: 6}", identify))
    assert list(stored) == ["XJB123456789", "XJC223456789"]
    assert "Column" not in output


def test_a_lettered_account_with_a_space_is_no_footer(load):
    text = "account,pin\nXJB123456789,4071\nXJB 223456789,5082\nXJB 323456789,6093\n"
    assert len(load(text, dialogue=None)[1]) == 3


def test_a_long_file_s_count_is_never_an_account(load):
    rows = HEADER + "".join(f"{700_000 + n}{ANN[6:]}" for n in range(1200))
    assert "looks like a count" in load(f"{rows}1201,,,\n")[0]
    assert len(load(f'{rows}"1,200",,,\n')[1]) == 1200


IN_PARTS = DIALOGUE.replace(
    "{length: 6}",
    "{parts: [{field: sort_code, length: 6, prompt: A}, {field: number, length: 8, prompt: B}]}",
)


@pytest.mark.parametrize(
    "text",
    [
        "Account No,zip,Sort Code\n310410,73301,09-01-28\n55779911,03301,40-47-84\n",
        "sort_code,number,zip\n90128,00310410,73301\n404784,55779911,03301\n",
        "account,zip\n09-01-28 00310410,73301\n40478455779911,03301\n",
    ],
)
def test_the_parts_of_an_account_are_joined(load, text):
    stored = load(text, dialogue=IN_PARTS)[1]
    assert stored == {"09012800310410": {"zip": "73301"}, "40478455779911": {"zip": "03301"}}


def test_an_account_that_lacks_a_part_is_not_padded(load):
    output, _ = load("branch,account,zip\n404784,55779911,73301\n", dialogue=IN_PARTS)
    assert "expected 14 digits, found 8" in output


def test_placeholders_are_counted_and_a_common_value_is_named(load):
    rows = [f"7000{n:02},19{50 + n}-03-17,{60601 + n * 7},3125550142\n" for n in range(20)]
    rows += ["800001,1/1/1970,99999,111-111-1111\n", "800002,1970-01-01,60614,3125550199\n"]
    for dialogue in (DIALOGUE, None):
        output, _ = load(HEADER + "".join(rows), dialogue=dialogue)
        counted = re.findall(r"Column (\w+): (\d+) profiles? ha\w+ a placeholder", output)
        assert counted == [("birth_date", "2"), ("zip", "1"), ("phone", "1")]
        assert re.findall(r"Column (\w+): one value is implausibly common", output) == ["phone"]
        assert "3125550142" not in output


def test_half_an_emoji_is_refused_with_its_place(load):
    output, _ = load('{"account": 410233, "pet": "Rex \\ud83d"}', name="a.jsonl", dialogue=None)
    assert "row 1, column pet: holds half of a character" in output


@pytest.mark.parametrize(
    "second",
    [[HEADER, BOB], [f"{HEADER[:-1]},closed", f"{BOB[:-1]},2020-01-01"], [BOB]],
    ids=["alike", "wider", "no header"],
)
def test_two_sheets_with_a_table_need_a_choice(load, second):
    workbook({"Current": [HEADER, ANN], "More": second})
    output, _ = load(None, name="export.xlsx")
    assert "'Current', 'More'" in output
    assert "--sheet" in output
    assert "it has 'Current', 'More'" in load(None, "--sheet", "Old", name="export.xlsx")[0]
    assert list(load(None, "--sheet", "current", name="export.xlsx")[1]) == ["410233"]


def test_notes_and_hidden_sheets_are_left_out_and_named(load):
    ann = ["410233", datetime.datetime(1961, 8, 9, 14, 30), 73301, 5125550171]
    sheets = {"Read me": ["Made on Monday"], "Data": [HEADER, ann, BOB], "Old": [HEADER], "Z": []}
    workbook(sheets, hidden=["Old"])
    output, stored = load(None, name="export.xlsx")
    assert stored == BOTH
    assert re.findall("The sheet '(.*)' was left out", output) == ["Read me", "Old"]


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
@pytest.mark.parametrize(
    ("part", "before", "added", "cause"),
    [
        ("xl/styles.xml", "</cellXfs>", "<xf/>" * 900_000, "styles.xml is far larger"),
        ("sheet1.xml", "</sheetData>", f"<row>{'<c/>' * 1_100_000}</row>", "sheet1.xml is far"),
        ("sheet1.xml", "</sheetData>", '<row r="1900000000"><c><v>1</v></c></row>', "beyond row"),
    ],
    ids=["styles", "wide row", "far row"],
)
def test_a_small_workbook_cannot_ask_for_endless_work(load, packing, part, before, added, cause):
    workbook({"Data": [HEADER, ANN]}, "plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("big.xlsx", "w", packing) as big:
        for name in plain.namelist():
            text = plain.read(name).decode()
            big.writestr(name, text.replace(before, added + before) if part in name else text)
    assert cause in load(None, name="big.xlsx")[0]


NOTES = st.text('ab 12,;"\n', max_size=6)
FOOTERS = ["", "Total", "(3 rows affected)", "Printed by Ann, 9 May", "-----", "3"]


@given(st.lists(NOTES, min_size=1, max_size=5), st.lists(st.sampled_from(FOOTERS), max_size=1))
def test_no_customer_is_lost_unseen_in_a_file_that_quotes_nothing(tmp_path_factory, notes, footer):
    accounts = [f"70010{number}" for number in range(len(notes))]
    rows = [f"{account},73301,{note}" for account, note in zip(accounts, notes, strict=True)]
    path = tmp_path_factory.getbasetemp() / "unquoted.csv"
    path.write_text("\n".join(["account,zip,note", *rows, *footer, ""]))
    problems = Problems()
    with suppress(TableError), open_table(path, ["account"]) as table:
        found = [row["account"] for row in customer_rows(table, 0, Remarks(""), problems)]
        assert problems.count or set(found) >= set(accounts)
