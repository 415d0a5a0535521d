import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ivr.answers.kinds import FORMAT_KEYS, KINDS, written_kind
from ivr.cli import _options
from ivr.errors import IvrError


def _format_options(command: Callable[..., None]) -> Callable[..., None]:
    """An option for each format key of any kind."""
    for name, key in reversed(FORMAT_KEYS.items()):
        help = key.help + (" Join a list by ';'." if key.many else "")
        flag: dict[str, Any] = {"flag_value": "true"} if key.type is bool else {}
        command = click.option(f"--{name}", help=help, **flag)(command)
    return command


@click.command("verify")
@click.argument("audio", type=_options.FILE)
@click.option("--kind", required=True, help=f"One of {', '.join(KINDS)}.")
@click.option("--expected", required=True, help="The value that should have been said.")
@_format_options
@_options.locale
@_options.level
@_options.channel
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the spectrogram, the phones and their evidence into this PNG, SVG or PDF file.",
)
def command(
    audio: Path,
    kind: str,
    expected: str,
    locale: str,
    level: str,
    channel: Any,
    as_json: bool,
    plot: Path | None,
    **format: str,
) -> None:
    """Test one recorded answer against a value.

    Prints the decision (accept, reject or unsure), the score and the evidence for each phone.

    \b
    Example: ivr verify --kind date --expected 1984-03-09 answer.wav
    """
    from ivr.audio import read_audio
    from ivr.speech.engine import Engine
    from ivr.speech.trials import hear_file
    from ivr.speech.verdict import Level
    from ivr.tables import column_name

    answer_kind = written_kind(column_name(kind), locale, format)
    try:
        value = answer_kind.parse(expected)
    except IvrError as error:
        raise IvrError(f"--expected: {error}") from error
    samples = read_audio(audio, channel=channel)
    engine = Engine()
    hearing = hear_file(engine, audio, lambda _: samples)
    verdict = engine.verify(hearing, answer_kind, value, Level(level))
    if not engine.has_speech(hearing):
        click.echo(f"{audio}: no speech was heard", err=True)
    if as_json:
        click.echo(json.dumps(asdict(verdict), indent=2))
    else:
        needed = engine.calibration.levels[level]
        click.echo(f"{verdict.decision} (score {verdict.score:.2f}; {level} needs {needed:.2f})")
        click.echo(f"\n{'time':>6}  {'word':<14}{'phone':<6}evidence")
        for phone in verdict.phones:
            click.echo(f"{phone.start:6.2f}  {phone.word:<14}{phone.phone:<6}{phone.score:+8.1f}")
    if plot:
        from ivr.training.evaluation.answer_plot import plot_answer

        plot_answer(samples, verdict, plot)
