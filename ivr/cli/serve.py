"""ivr serve: answers calls until it is told to stop."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ivr.cli import _options
from ivr.cli._options import FILE
from ivr.cli._serve_options import address, networks, port_range, secret, setting, settings_file

if TYPE_CHECKING:
    from ivr.telephony.settings import SipSettings
    from ivr.telephony.stream.audiosocket import AudioSocketSettings
    from ivr.web.twilio.settings import TwilioSettings

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("dialogues", nargs=-1, required=True, type=FILE, envvar="IVR_DIALOGUES")
@settings_file
@_options.data
@setting("--sip", type=address, default="127.0.0.1:5060", metavar="HOST:PORT", help="For calls.")
@setting("--http", type=address, metavar="HOST:PORT", help="For the API, console and metrics.")
@setting("--audiosocket", type=address, metavar="HOST:PORT", help="For Asterisk's AudioSocket.")
@setting("--twilio-url", metavar="https://HOST", help="Where Twilio reaches --http.")
@setting("--twilio-auth-token-file", type=FILE, help="Or set IVR_TWILIO_AUTH_TOKEN.")
@setting("--sip-stack", type=click.Choice(["sippy", "pjsua2"]), default="sippy")
@setting(
    "--trust",
    type=networks,
    multiple=True,
    metavar="ADDRESS[/BITS]",
    help="A PBX, proxy or trunk that may call; repeat it for more. Without it: loopback.",
)
@setting("--sip-user", help="Lets other peers call with this name and its password.")
@setting("--sip-password-file", type=FILE, help="Or set IVR_SIP_PASSWORD.")
@setting("--register", metavar="sip:USER@HOST", help="Registers this account, and takes its calls.")
@setting("--register-user", help="The name to log in with, if it is not the account's.")
@setting("--register-password-file", type=FILE, help="Or set IVR_REGISTER_PASSWORD.")
@setting("--public-address", metavar="IP", help="The address that peers see, behind a NAT.")
@setting("--public-media-address", metavar="IP", help="The same for audio alone, behind a proxy.")
@setting("--rtp-ports", type=port_range, default="16384-32767", metavar="FIRST-LAST")
@setting("--srtp", type=click.Choice(["optional", "required", "off"]), default="optional")
@setting("--tls-port", type=click.IntRange(0, 65535), default=5061, help="With a certificate.")
@setting("--tls-certificate", type=FILE, help="Also listens for TLS (pjsua2 only).")
@setting("--tls-key", type=FILE, help="The certificate's private key.")
@setting("--max-calls", type=_COUNT, default=500, help="Calls at once; more are refused.")
@setting("--max-calls-per-peer", type=_COUNT, help="From one address. [default: --max-calls]")
@setting("--media-timeout", type=_COUNT, default=30, help="Seconds without RTP that end a call.")
@setting("--drain-seconds", type=click.IntRange(min=0), default=300, help="Wait this long to stop.")
@setting("--workers", type=_COUNT, help="Speech processes. [default: to suit the cores]")
@setting("--log-level", type=click.Choice(["debug", "info", "warning"], False), default="info")
def command(dialogues: tuple[Path, ...], **options: Any) -> None:
    """Answer calls with one dialogue, or with several chosen by the dialled number.

    SIGTERM or Ctrl-C refuses new calls and waits for those in progress; a second one ends them.
    Each option can also be a variable: --rtp-ports is IVR_RTP_PORTS.
    """
    settings = _sip_settings(options)
    audiosocket, twilio = _audiosocket_settings(options, settings), _twilio_settings(options)

    from ivr.call.logs import log_as_json
    from ivr.cli._serving import serve

    log_as_json(options["log_level"].upper())
    serve(
        dialogues,
        options["data"],
        settings,
        stack=options["sip_stack"],
        http=options["http"],
        workers=options["workers"],
        drain_seconds=options["drain_seconds"],
        audiosocket=audiosocket,
        twilio=twilio,
    )


def _audiosocket_settings(
    options: dict[str, Any], sip: "SipSettings"
) -> "AudioSocketSettings | None":
    if not options["audiosocket"]:
        return None
    from ivr.telephony.stream.audiosocket import AudioSocketSettings

    host, port = options["audiosocket"]
    return AudioSocketSettings(host, port, sip.trusted_peers)


def _twilio_settings(options: dict[str, Any]) -> "TwilioSettings | None":
    if not options["twilio_url"]:
        return None
    if not options["http"]:
        raise click.UsageError("--twilio-url needs --http, which your TLS proxy forwards to")
    from ivr.web.twilio.settings import TwilioSettings

    token = secret("twilio-auth-token", options["twilio_auth_token_file"])
    return TwilioSettings(options["twilio_url"], token)


def _sip_settings(options: dict[str, Any]) -> "SipSettings":
    from ivr.telephony.settings import Credentials, Registration, SipSettings, Tls

    credentials = registration = tls = None
    if user := options["sip_user"]:
        credentials = Credentials(user, secret("sip-password", options["sip_password_file"]))
    if account := options["register"]:
        uri = account if account.startswith(("sip:", "sips:")) else f"sip:{account}"
        named = uri.partition(":")[2].rpartition("@")[0]
        if ":" in named or not (user := options["register_user"] or named):
            raise click.UsageError("--register takes sip:USER@HOST, with no password in it")
        password = secret("register-password", options["register_password_file"])
        registration = Registration(uri, Credentials(user, password))
    if options["tls_certificate"] or options["tls_key"]:
        if not (options["tls_certificate"] and options["tls_key"]):
            raise click.UsageError("TLS needs both --tls-certificate and --tls-key")
        tls = Tls(options["tls_port"], options["tls_certificate"], options["tls_key"])
    host, port = options["sip"]
    return SipSettings(
        host,
        port,
        public_address=options["public_address"],
        public_media_address=options["public_media_address"],
        rtp_ports=options["rtp_ports"],
        trusted_peers=tuple(network for listed in options["trust"] for network in listed),
        credentials=credentials,
        registration=registration,
        srtp=options["srtp"],
        tls=tls,
        max_calls=options["max_calls"],
        max_calls_per_peer=options["max_calls_per_peer"] or options["max_calls"],
        media_timeout=options["media_timeout"],
    )
