import json

import pytest
from click.testing import CliRunner

from ivr.cli.main import main
from ivr.store.records import TurnRecord
from ivr.store.store import Store
from tests.store.counting import wrong_call

DIALOGUE = """
name: bank
greeting: Hello.
identify: {kind: digits, length: 6, prompt: "Account?"}
questions:
  - {field: birth_date, kind: date, prompt: "Born?"}
  - {field: zip, kind: digits, length: 5, prompt: "Zip?"}
"""


@pytest.fixture
def ivr(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.yaml").write_text(DIALOGUE)
    (tmp_path / "p.csv").write_text("account,DOB,zip,note\n12345,3/14/1985,2134,=1+1\n")

    def run(line, status=0):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    assert "1 new" in run("profiles import p.csv --dialogue d.yaml --map dob=birth_date")
    return run


def test_an_export_holds_no_formula_and_imports_again(ivr, tmp_path):
    exported = ivr("profiles export")
    assert exported == "account,birth_date,note,zip\n012345,1985-03-14,'=1+1,02134\n"
    ivr("profiles export -o out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600
    assert "exists" in ivr("profiles export -o out.csv", status=1)
    ivr("profiles import out.csv --data other")
    assert json.loads(ivr("profiles export 012345 --data other"))["profile"]["note"] == "=1+1"


def test_excels_plain_csv_gets_a_hint_that_works(ivr, tmp_path):
    text = "account,name,city\r\n1,Müller,Köln\r\n2,Zoë\r\n"
    (tmp_path / "q.csv").write_bytes(text.encode("cp1252"))
    assert "--encoding cp1252" in ivr("profiles import q.csv", status=1)
    assert "no text encoding" in ivr("profiles import q.csv --encoding hex", status=2)
    assert "2 new" in ivr("profiles import q.csv --encoding cp1252")
    assert json.loads(ivr("profiles export 1"))["profile"] == {"name": "Müller", "city": "Köln"}


def test_an_account_column_of_another_name_gets_a_hint_that_works(ivr, tmp_path):
    (tmp_path / "q.csv").write_text("Policy No,zip\n654321,94110\n")
    assert '--map "COLUMN=account"' in ivr("profiles import q.csv", status=1)
    assert "1 new" in ivr('profiles import q.csv --map "Policy No=account"')


def test_an_import_does_not_miss_the_fields_of_a_look_up(ivr, tmp_path):
    lookup = "lookup: {url: 'http://127.0.0.1/', fields: [birth_date, zip]}"
    (tmp_path / "d.yaml").write_text(DIALOGUE + lookup)
    (tmp_path / "q.csv").write_text("account,mobile\n654321,4155550123\n")
    assert "1 new" in ivr("profiles import q.csv --dialogue d.yaml")


def test_an_empty_cell_is_said_to_cost_a_question_only_where_there_is_one(ivr, tmp_path):
    (tmp_path / "q.csv").write_text("account,birth_date,zip,note\n654321,1985-03-14,,\n")
    notes = CliRunner().invoke(main, "profiles import q.csv --dialogue d.yaml").stderr
    assert "zip, row 2: is empty, so that question will not be asked." in notes
    assert "note, row 2: is empty." in notes


def test_show_masks_and_unlock_and_erase_act(ivr, data):
    with Store.open(data) as store:
        for _ in range(5):
            wrong_call(store, "012345")
    shown = ivr("profiles show 012345") + ivr("profiles list")
    assert "locked until" in shown
    assert "1985" not in shown
    assert "02134" not in shown
    ivr("profiles unlock 012345")
    assert "locked" not in ivr("profiles show 012345")
    ivr("profiles erase 012345")
    for action in ("show", "export", "unlock", "erase"):
        assert "that account" in ivr(f"profiles {action} 012345", status=1)


def test_calls_are_listed_and_inspected(ivr, data):
    with Store.open(data) as store:
        for call_id in ("first", "second"):
            store.calls.start(call_id, dialogue="bank", line="sip", display_name="\x1b[2JAnn")
        store.calls.add_turn("first", TurnRecord(3.0, "zip", "voice", "unsure", 0.41))
        store.calls.finish("first", "inconclusive")
    assert [line.split()[-1] for line in ivr("calls").splitlines()[1:]] == ["live", "inconclusive"]
    assert json.loads(ivr("calls --before second --json"))["id"] == "first"
    assert "3.0 s zip voice unsure 0.41 s" in " ".join(ivr("calls first").split())
    assert "\\x1b[2JAnn" in ivr("calls first")
    assert "no call third" in ivr("calls third", status=1)


def test_a_backup_from_before_a_rotation_still_restores(ivr):
    ivr("retention 30")
    ivr("backup old.db")
    before = ivr("keys show")
    ivr("keys rotate")
    assert ivr("keys show") != before
    ivr("restore old.db --data other")
    assert ivr("profiles export --data other") == ivr("profiles export")
    assert "30 days" in ivr("retention --data other")
    assert "no store in typo" in ivr("backup new.db --data typo", status=1)
