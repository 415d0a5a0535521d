from functools import partial
from pathlib import Path
from typing import Any

import click

from ivr.cli import _options
from ivr.cli._output import echo_scored


@click.command("score")
@click.argument("trials", type=_options.FILE)
@_options.locale
@_options.level
@_options.channel
def command(trials: Path, locale: str, level: str, channel: Any) -> None:
    """Score a table of claims about recordings.

    TRIALS has the columns audio (a path relative to the file), kind and expected, and may have
    locale, length, options and tolerance. The same rows and columns are printed as CSV, with
    score and decision added. A row that cannot be scored is `unsure` with no score, its cause goes
    to stderr, and the exit status is 1.
    """
    from ivr.audio import read_audio
    from ivr.speech.engine import Engine
    from ivr.speech.trials import read_trials, score_trials
    from ivr.speech.verdict import Level

    header, rows = read_trials(trials, locale)
    results = score_trials(Engine(), rows, Level(level), partial(read_audio, channel=channel))
    echo_scored(header, [row.cells for row in rows], results)
