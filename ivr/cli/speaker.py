"""ivr speaker"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ivr.cli import _options
from ivr.cli._output import echo_columns, echo_scored, moment
from ivr.errors import IvrError
from ivr.store.audit_entries import Action

if TYPE_CHECKING:
    from ivr.audio import Channel
    from ivr.store.store import Store
    from ivr.store.voiceprints import Voiceprint


@click.group()
def command() -> None:
    """Compare voices, and manage voiceprints."""


@command.command()
@click.argument("trials", type=_options.FILE)
@_options.channel
def score(trials: Path, channel: Channel | None) -> None:
    """Score a table of voice comparisons.

    TRIALS has the columns enrol and test, each with paths relative to the file, joined by `;`.
    The same rows and columns are printed as CSV, with score and decision added. The score is a
    log-likelihood ratio; too little speech scores 0 and is `unsure`. A row that cannot be read is
    `unsure` with no score, its cause goes to stderr, and the exit status is 1.
    """
    from ivr.speaker.model import voice_model
    from ivr.speaker.recordings import Recordings, read_speaker_trials
    from ivr.speech.engine import Engine

    header, rows = read_speaker_trials(trials)
    results = Recordings(Engine(), voice_model(), channel).score(rows)
    echo_scored(header, [row.cells for row in rows], results)


@command.command()
@click.argument("account")
@click.argument("audio", nargs=-1, required=True, type=_options.FILE)
@click.option(
    "--consent",
    metavar="TEXT",
    required=True,
    help="Where the customer's consent is on record, such as a form's number.",
)
@click.option("--confirm", "confirmed", is_flag=True, help="You know that this is the owner.")
@click.option(
    "--keep-days",
    type=click.IntRange(8, 1095),
    default=365,
    show_default=True,
    help="How long the print lasts without a matching call.",
)
@_options.channel
@_options.data
def enrol(
    account: str,
    audio: tuple[Path, ...],
    consent: str,
    confirmed: bool,
    keep_days: int,
    channel: Channel | None,
    data: Path,
) -> None:
    """Make an ACCOUNT's voiceprint from recordings of its owner alone."""
    from ivr.call.voice_check import to_store
    from ivr.speaker.model import voice_model
    from ivr.speaker.prints import DAY, LEAST_SECONDS_TO_ENROL, Print
    from ivr.speaker.recordings import Recordings
    from ivr.speech.engine import Engine
    from ivr.store.accounts import MAX_ACCOUNT_LENGTH, account_id, is_storable
    from ivr.store.store import Store

    if not is_storable(account_id(account)):
        raise IvrError(f"An account has 1 to {MAX_ACCOUNT_LENGTH} printable characters.")
    if not consent.strip():
        raise IvrError("--consent must say where the consent is on record.")
    voice = Recordings(Engine(), voice_model(), channel).sample(audio).summary()
    if voice.seconds < LEAST_SECONDS_TO_ENROL:
        raise IvrError(
            f"The recordings hold {voice.seconds:.1f} s of speech, and a voiceprint needs"
            f" {LEAST_SECONDS_TO_ENROL:g} s."
        )
    with Store.open(data) as store:
        now = store.vault.clock()

        def first(stored: Voiceprint | None) -> Voiceprint:
            if stored:
                raise IvrError("The account has a voiceprint. To replace it, delete it first.")
            return to_store(Print(voice, now, confirmed), now, now + keep_days * DAY)

        store.voiceprints.record_consent(account, True, consent)
        store.voiceprints.update(account, first)
        if store.profiles.get(account) is None:
            click.echo(f"{store.name} has no profile for that account: check it.", err=True)
    state = "confirmed" if confirmed else "provisional, and decides nothing until it is confirmed"
    click.echo(f"Enrolled from {voice.seconds:.1f} s of speech. The print is {state}.")


@command.command("list")
@_options.data
def list_prints(data: Path) -> None:
    """List the voiceprints, with their state and the consent behind each."""
    from ivr.speaker.prints import describe
    from ivr.store.store import Store

    rows = [("account", "state", "made", "expires", "consent")]
    with Store.open(data, create=False) as store:
        store.audit.note_view("voiceprints")
        for account, stored in _every_print(store):
            consent = store.voiceprints.consent(account)
            state = describe(stored.data, stored.model, stored.confirmed)
            times = moment(stored.created_at), moment(stored.expires_at)
            rows.append((account, state, *times, consent.source if consent else ""))
        if len(rows) == 1:
            click.echo(f"No voiceprints in {store.name}.", err=True)
        else:
            echo_columns(rows)


@command.command()
@click.argument("account")
@_options.data
def confirm(account: str, data: Path) -> None:
    """Vouch that an ACCOUNT's voiceprint is its owner's, so that it counts from now on."""
    from ivr.store.store import Store

    with Store.open(data, create=False) as store:
        if not store.voiceprints.confirm(account):
            raise IvrError(f"{store.name} has no voiceprint for that account.")
    click.echo("Confirmed.")


@command.command()
@click.argument("account", required=False)
@click.option("--outdated", is_flag=True, help="Delete every print made by another speaker model.")
@_options.data
def delete(account: str | None, outdated: bool, data: Path) -> None:
    """Delete an ACCOUNT's voiceprint and its consent. Its next verified caller is asked anew."""
    from ivr.speaker.weights import model_version
    from ivr.store.store import Store

    if (account is not None) == outdated:
        raise click.UsageError("Give either an ACCOUNT or --outdated.")
    with Store.open(data, create=False) as store:
        if account is None:
            old = (name for name, each in _every_print(store) if each.model != model_version())
            if not (count := sum(map(store.voiceprints.delete, old))):
                store.audit.note(Action.VOICEPRINT_DELETE, changed=False)
        elif not (count := store.voiceprints.delete(account)):
            raise IvrError(f"{store.name} has no voiceprint or consent for that account.")
    click.echo(f"Deleted {count:d}. Backups made before now still hold what was deleted.")


def _every_print(store: Store) -> Iterator[tuple[str, Voiceprint]]:
    after = ""
    while page := store.voiceprints.page(after):
        yield from page
        after = page[-1][0]
