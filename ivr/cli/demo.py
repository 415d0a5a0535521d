from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ivr.call.hotline import Hotline
    from ivr.simulate.demo import ExampleAnswer


@click.command()
@click.option("--web", is_flag=True, help="Then stay running, so that you can call from a browser.")
def command(web: bool) -> None:
    """Place two real SIP calls to the example hotline: an owner and an impostor.

    Everything runs on this machine, with a throw-away store, and each turn is shown.
    """
    import asyncio

    from ivr.simulate.demo import run_demo

    asyncio.run(run_demo(click.echo, _serve_console if web else None))


async def _serve_console(hotline: "Hotline", uri: str, answers: "list[ExampleAnswer]") -> None:
    import asyncio
    import signal

    from ivr.simulate.demo import describe_answers
    from ivr.web.server import serving_http

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serving_http(hotline, "127.0.0.1", 0, example=answers) as web:
        click.echo(f"\n{web.greeting}")
        click.echo(f"Call it from that page, or dial {uri} from a softphone.")
        click.echo(f"{describe_answers(answers)}\nPress Ctrl-C to stop.")
        await stop.wait()
