"""The store behind a real PgBouncer in transaction mode."""

from ivr.store.backup import back_up, restore
from ivr.store.importing.columns import Expectations
from ivr.store.importing.importer import import_profiles
from tests.store.filled import assert_filled, fill
from tests.store.postgres import running_pgbouncer
from tests.store.together import together


def test_servers_share_few_sessions(postgres, data, open_store, monkeypatch, tmp_path):
    postgres.new_database()
    with running_pgbouncer(postgres) as url:
        monkeypatch.setenv("IVR_DATABASE_URL", url)
        stores = [open_store() for _ in range(6)]
        issued = fill(stores[0])

        def work(number):
            for turn in range(12):  # psycopg prepares a statement on its sixth use.
                stores[number].profiles.put(f"{number}", {"pin": f"47{turn}"})
            return stores[number].profiles.get(f"{number}")

        assert together(6, work) == [{"pin": "4711"}] * 6
        (tmp_path / "p.csv").write_text("account,zip\n900,73301\n")
        assert import_profiles(stores[1], tmp_path / "p.csv", Expectations()).added == 1
        back_up(stores[2].vault.database, tmp_path / "backup.db")
        restore(tmp_path / "backup.db", data, replace=True)
        assert_filled(stores[3], issued)
