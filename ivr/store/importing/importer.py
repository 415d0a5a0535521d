"""Imports a table of profiles, all or nothing, in flat memory, while calls go on."""

import marshal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path

from ivr.answers.kind import InvalidValue
from ivr.store.accounts import Account
from ivr.store.errors import StoreError
from ivr.store.importing.account_column import account_columns
from ivr.store.importing.cells import clean
from ivr.store.importing.columns import Expectations
from ivr.store.importing.plan import plan_columns
from ivr.store.importing.report import BadRows, Problems, Report
from ivr.store.importing.rows import customer_rows
from ivr.store.importing.spool import Spool, spool
from ivr.store.importing.staging import BATCH, add_entries, count_stored, stage, staging
from ivr.store.index import Search
from ivr.store.profiles import Values
from ivr.store.store import Store
from ivr.tables import Table, column_name, open_table
from ivr.tables.table import NoHeader

# Is told the stage, how many more rows are through it, and its total where that is known.
Progress = Callable[[str, int, int | None], None]

_SAMPLE_ROWS = 500
_ACCOUNT_HEADINGS = (
    *("account", "account_number", "accountnumber", "account_no", "account_num", "account_id"),
    *("acct", "acct_no", "acct_number"),
)


def import_profiles(
    store: Store,
    path: Path,
    given: Expectations,
    *,
    dry_run: bool = False,
    progress: Progress = lambda stage, rows, total: None,
) -> Report:
    """Fields that the table lacks, and lock-outs, stay as they are. Raises BadRows."""
    with _open(path, given) as table, spool(columns=3) as rows, spool(columns=2) as entries:
        job = _Import(store, table, given, progress)
        rows.add(job.read())
        if given.search and not dry_run:
            store.finder.prepare(Search(given.search))
        if dry_run:
            job.write(rows, entries, dry_run)
        else:
            with staging(store.vault) as details:
                job.write(rows, entries, dry_run)
                details.update(added=job.report.added, updated=job.report.updated)
    return job.report


@contextmanager
def _open(path: Path, given: Expectations) -> Iterator[Table]:
    """An account in parts has a column for each part, or one column that holds them all."""
    rename = {column_name(heading): field for heading, field in given.rename.items()}

    def with_columns(*names: str) -> AbstractContextManager[Table]:
        usual = {heading: names[-1] for heading in _ACCOUNT_HEADINGS if heading not in rename}
        return open_table(path, names, rename | usual, given.encoding, given.sheet)

    with ExitStack() as stack:
        try:
            table = stack.enter_context(with_columns(*given.account_parts or ["account"]))
        except NoHeader as lacking:
            try:
                table = stack.enter_context(with_columns("account"))
            except NoHeader:
                raise lacking from None
        yield table


class _Import:
    def __init__(self, store: Store, table: Table, given: Expectations, progress: Progress) -> None:
        self.report = Report()
        self._vault, self._path, self._progress = store.vault, table.path, progress
        self._problems = Problems()
        with self._vault.read() as transaction:
            self._cipher = transaction.cipher
        self._accounts = account_columns(table, given)
        place, self._account = [*self._accounts.items()][-1]
        rows = customer_rows(table, place, self._account.remarks, self._problems)
        sample = list(islice(rows, _SAMPLE_ROWS))
        self._rows = chain(sample, rows)
        if not sample:
            raise StoreError(f"{table.path} has no rows of customers below its header.")
        self.report.notes += [f"The sheet {name!r} was left out." for name in table.other_sheets]
        self._columns = plan_columns(table, self._accounts.keys(), sample, given, self.report.notes)
        self.report.kinds = {column.name: column.kind_name for column in self._columns.values()}

    def read(self) -> Iterator[tuple[str, int, bytes]]:
        """The first pass, in which the columns see every value."""
        for count, row in enumerate(self._rows, 1):
            if count % BATCH == 0:
                self._progress("reading", BATCH, None)
            parts = {}
            for place, part in self._accounts.items():
                try:
                    parts[part] = part.read(clean(row.cells[place].strip()))
                except InvalidValue as error:
                    self._problems.add(row.number, part.heading, str(error))
            if len(parts) < len(self._accounts):
                continue
            texts = list(parts.values())
            for place, column in self._columns.items():
                try:
                    text = clean(row.cells[place])
                except InvalidValue as error:
                    self._problems.add(row.number, column.heading, str(error))
                    text = ""
                column.observe(text)
                texts.append(text)
            sealed = self._cipher.seal(marshal.dumps(texts), "row", "")
            yield "".join(part.sort_key(text) for part, text in parts.items()), row.number, sealed

    def write(self, rows: Spool, entries: Spool, dry_run: bool) -> None:
        """The second pass. After the first problem, it only looks for more."""
        for batch in self._converted(rows):
            if self._problems.count:
                continue
            if dry_run:
                existing = count_stored(self._vault, list(batch))
            else:
                existing = stage(self._vault, batch, entries)
            self.report.updated += existing
            self.report.added += len(batch) - existing
        if self._problems.count:
            raise BadRows(self._path, self._problems)
        for indexed in entries.batches(BATCH):
            add_entries(self._vault, indexed)
            self._progress("indexing", len(indexed), entries.count)
        for column in (*self._accounts.values(), *self._columns.values()):
            self.report.notes += column.notes()

    def _converted(self, rows: Spool) -> Iterator[dict[Account, Values]]:
        columns = [*self._accounts.values(), *self._columns.values()]
        earlier: tuple[str, int, Values] = ("", 0, {})
        for batch in rows.batches(BATCH):
            profiles = {}
            for key, row, sealed in batch:
                values = {}
                texts = marshal.loads(self._cipher.open(sealed, "row", ""))
                for column, text in zip(columns, texts, strict=True):
                    try:
                        values[column.name] = column.convert(text, row)
                    except InvalidValue as error:
                        self._problems.add(row, column.heading, str(error))
                account = "".join(values.pop(part.name, "") for part in self._accounts.values())
                if key != earlier[0]:
                    profiles[account] = values
                    earlier = key, row, values
                elif values != earlier[2]:
                    cause = f"row {earlier[1]} has the same account, with other values"
                    self._problems.add(row, self._account.heading, cause)
            self._progress("checking", len(batch), rows.count)
            yield profiles
