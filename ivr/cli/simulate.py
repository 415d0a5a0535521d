"""ivr simulate"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivr.cli import _options

if TYPE_CHECKING:
    from ivr.simulate.result import Result


def _share(text: str) -> float:
    share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= share <= 1:
        raise ValueError("expected a share from 0 to 1, or a percentage such as 95%")
    return round(share, 10)


@click.command()
@click.argument(
    "scenarios",
    metavar="[SCENARIO]...",
    nargs=-1,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--sip", metavar="URI", help="Call a running hotline: sip:hotline@127.0.0.1:5060.")
@click.option(
    "--calls",
    type=click.IntRange(1, 100_000),
    default=1,
    help="Calls for each scenario, which differ in voice, pace, wording, noise and loss.",
)
@click.option(
    "--at-once", type=click.IntRange(1, 1000), default=1, help="Calls in progress, with --sip."
)
@click.option(
    "--wav",
    type=click.Path(path_type=Path),
    help="Save the call to this .wav file, or every call into this folder.",
)
@click.option(
    "--min-pass-rate",
    metavar="SHARE",
    type=_share,
    default="100%",
    show_default=True,
    help="The share of calls that must go as expected, such as 0.95 or 95%.",
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write a JUnit XML report."
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@click.option("-q", "--quiet", is_flag=True, help="Show the turns only of calls that go wrong.")
@click.option(
    "--make",
    metavar="DIALOGUE",
    type=click.Path(exists=True, path_type=Path),
    help="Write an owner's and an impostor's scenario for this dialogue, and call nobody.",
)
@click.option("--account", help="With --make: whose.  [default: the first that can be verified]")
@click.option("--profiles", type=_options.FILE, help="With --make: a table of profiles.")
@click.option("--lookup", type=_options.FILE, help="With --make: a file of the CRM's replies.")
def command(
    scenarios: tuple[Path, ...],
    sip: str | None,
    calls: int,
    at_once: int,
    wav: Path | None,
    min_pass_rate: float,
    junit: Path | None,
    as_json: bool,
    quiet: bool,
    make: Path | None,
    **source: Any,
) -> None:
    """Test a hotline with callers written in YAML.

    A SCENARIO is a file, or a folder of them. Without --sip the hotline runs here, on a virtual
    clock and a throw-away store. Exits with 1 if too few calls go as their scenarios expect, or
    if any is verified that should not be.
    """
    if bool(scenarios) == bool(make):
        raise click.UsageError("Give either a SCENARIO or --make.")
    if make:
        _make(make / "dialogue.yaml" if make.is_dir() else make, **source)
        return
    if any(source.values()):
        raise click.UsageError("--account, --profiles and --lookup need --make.")

    import asyncio
    import json

    from ivr.call.logs import log_plainly
    from ivr.simulate import batch
    from ivr.simulate.report import Report
    from ivr.simulate.result import Result
    from ivr.simulate.scenario import find_scenarios, load_scenario
    from ivr.simulate.variety import vary

    loaded = [load_scenario(path) for path in find_scenarios(scenarios)]
    planned = [(Result(vary(each, seed)), seed) for each in loaded for seed in range(calls)]
    results = [result for result, _ in planned]
    one_file = wav is not None and wav.suffix.lower() == ".wav"
    if at_once > 1 and not sip:
        raise click.UsageError("--at-once needs --sip.")
    if one_file and len(results) > 1:
        raise click.UsageError("For more than one call, give --wav a folder.")
    if wav:
        (wav.parent if one_file else wav).mkdir(parents=True, exist_ok=True)
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
    if len(results) == 1 and not (quiet or as_json):
        results[0].show = click.echo

    def done(result: Result) -> None:
        name = result.scenario.name
        if not as_json:
            _show(result, with_turns=bool(result.problems) or not (quiet or calls > 1))
        if wav:
            number = results.index(result) + 1
            result.save(wav if one_file else wav / f"{number:03}-{Path(name).name}.wav")

    async def run() -> None:
        uri = sip if not sip or sip.lower().startswith("sip") else f"sip:{sip}"
        async with batch.over_sip(uri) if uri else batch.in_process() as place:
            await batch.place_all(place, planned, at_once, done)

    log_plainly()
    asyncio.run(run())
    report = Report(results, min_pass_rate)
    if junit:
        report.write_junit(junit)
    if as_json:
        click.echo(json.dumps(report.as_json()))
    else:
        if len(results) > 1:
            click.echo(report.summary())
        if sip:
            click.echo(report.delay_summary())
    if not report.passed:
        raise SystemExit(1)


def _make(dialogue: Path, account: str | None, profiles: Path | None, lookup: Path | None) -> None:
    from ivr.simulate.make import make_scenarios

    for path in make_scenarios(dialogue, account, profiles, lookup):
        click.echo(f"Wrote {path}")


def _show(result: "Result", with_turns: bool) -> None:
    scenario = result.scenario
    if with_turns and not result.show:
        click.echo(f"{scenario.name}, in the voice {scenario.voice} at speed {scenario.speed:g}:")
        click.echo(result.transcript)
    if result.problems:
        problems = "; ".join(result.problems)
        click.echo(f"{click.style('FAILED', fg='red')} {scenario.name}: {problems}")
    else:
        click.echo(f"{click.style('passed', fg='green')} {scenario.name}: {result.outcome}")
