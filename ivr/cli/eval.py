import resource
import sys
from pathlib import Path
from typing import Any

import click

from ivr.cli import _options
from ivr.errors import IvrError

_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_APART = ("learners",)
_ERRORS_SHOWN = 20


@click.command("eval")
@click.argument("trials", type=_options.FILE)
@click.option("--report", type=_OUTPUT, help="Write the tables and curves as one HTML page.")
@click.option("--curves", type=_OUTPUT, help="Draw the DET curves into this PNG, SVG or PDF file.")
@click.option("--scores", type=_OUTPUT, help="Save the scored rows as CSV, to report on later.")
@click.option(
    "--folds", type=_options.FOLDER, help="Score each row with the models in DIRECTORY/fold<k>."
)
@click.option("--street", is_flag=True, help="Score the landline rows on a noisy line as well.")
@click.option(
    "--apart",
    metavar="SOURCE",
    multiple=True,
    default=_APART,
    show_default=True,
    help="Keep this source out of the pooled figures. May be repeated.",
)
@_options.locale
@_options.level
@_options.channel
def command(
    trials: Path,
    report: Path | None,
    curves: Path | None,
    scores: Path | None,
    folds: Path | None,
    street: bool,
    apart: tuple[str, ...],
    locale: str,
    level: str,
    channel: Any,
) -> None:
    """Measure misses and false accepts on a table of trials.

    TRIALS is a table for `ivr score` or `ivr speaker score` with a column group: true, or for a
    false claim other, near, part, list or noise. The columns speaker, line, source and fold are
    used where present. A table that has score and decision already is not scored again.

    \b
    Example: ivr eval trials.csv --scores scored.csv --report report.html
    """
    from ivr.training.evaluation.results import is_scored, read_rows, save_results, saved_result

    rows = read_rows(trials)
    _check_outputs(trials, report, curves, scores)
    sources = {row.label("source") for row in rows}
    if apart != _APART and (absent := [each for each in apart if each.casefold() not in sources]):
        raise IvrError(f"--apart: no row of {trials} has the source {absent[0]}")

    cost = []
    if is_scored(rows):
        _refuse(f"{trials} is scored already", "folds", "street", "level", "locale", "channel")
        results = [saved_result(row) for row in rows]
    elif "enrol" in rows[0].columns:
        from ivr.training.evaluation.speaker_scoring import score_speakers

        _refuse(f"{trials} holds speaker trials", "street", "level", "locale")
        results = score_speakers(trials, rows, folds, channel)
    else:
        from ivr.speech.verdict import Level
        from ivr.training.evaluation.scoring import Scorer
        from ivr.training.evaluation.summary import cost_section

        scorer = Scorer(locale, Level(level), folds, channel)
        results = scorer.answers(rows, street=street)
        for error in scorer.errors[:_ERRORS_SHOWN]:
            click.echo(error, err=True)
        if scorer.answer_seconds:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            cost = [
                cost_section(
                    scorer.answer_seconds, peak * (1 if sys.platform == "darwin" else 1024)
                )
            ]
    if scores:
        save_results(results, scores)

    from ivr.training.evaluation.report import Report

    summary = Report(results, apart)
    summary.sections += cost
    click.echo(summary.markdown())
    if report:
        summary.save_page(report, f"Evaluation of {trials.name}")
    if curves:
        summary.save_curves(curves)
    if failed := sum(not result.scored for result in results):
        raise IvrError(
            f"{failed} of {len(results)} rows could not be scored. "
            "The true ones count as misses, and the false ones are left out."
        )


def _check_outputs(
    trials: Path, report: Path | None, curves: Path | None, scores: Path | None
) -> None:
    """Now, and not after minutes of scoring."""
    taken = {trials.resolve()}
    for path in filter(None, (report, curves, scores)):
        if not path.parent.is_dir():
            raise IvrError(f"{path}: its folder does not exist")
        if path.resolve() in taken:
            raise IvrError(f"{path} is named twice, and would be overwritten")
        taken.add(path.resolve())
    if curves:
        from ivr.training.evaluation.figures import check_format

        check_format(curves)


def _refuse(cause: str, *options: str) -> None:
    """An option that is ignored would put a wrong label on the figures."""
    for option in options:
        source = click.get_current_context().get_parameter_source(option)
        if source is not click.core.ParameterSource.DEFAULT:
            raise IvrError(f"{cause}, so --{option} does not apply")
