from pathlib import Path

import click

from ivr.cli import _options
from ivr.errors import IvrError


@click.command("train")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=_options.FOLDER, required=True, help="Where the new models go.")
@click.option(
    "--work",
    type=_options.FOLDER,
    required=True,
    help="Keeps each step, to resume from, and each fold's models. Guard it like the audio.",
)
@click.option("--seed", default=0, show_default=True)
def command(source: Path, out: Path, work: Path, seed: int) -> None:
    """Train the models on a corpus, or adapt them to your own callers.

    If SOURCE is a corpus folder, the encoder, the phone models, their calibration and the scoring
    of voices are trained from the start; run it again to resume. If it is a table of true answers
    (audio, kind, expected, speaker), the current models are adapted to those recordings and
    recalibrated. Set IVR_PHONE_MODELS to the new folder to use it. Needs the extra `train`.
    """
    try:
        from ivr.training.adapt import adapt
        from ivr.training.train import train
    except ModuleNotFoundError as error:
        raise IvrError(f"training needs {error.name}: install the extra `train`") from error

    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    if source.is_dir():
        train(source, out, work, seed)
    else:
        result = adapt(source, out, work, seed)
        for place in result.left_out:
            click.echo(f"{place}: not trained on, as it seems to say another value", err=True)
        click.echo(
            f"True answers missed, by models that had not heard the speaker: "
            f"{result.missed_before} of {result.answers} before, {result.missed_after} after."
        )
    click.echo(f"Wrote the models to {out}. Use them with IVR_PHONE_MODELS={out.resolve()}")
