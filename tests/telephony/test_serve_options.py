import re
from ipaddress import ip_network

import pytest
import yaml
from click.testing import CliRunner

from ivr.cli.main import main
from ivr.resources import DIALOGUES
from ivr.store.keys import key_ring
from tests.telephony.programs import DEPLOY

BANK = str(DIALOGUES / "bank" / "dialogue.yaml")


@pytest.fixture
def serve(monkeypatch):
    """Runs the command up to the point where it would listen, and gives what it would serve."""
    served = {}

    def record(dialogues, data, settings, **options):
        served.update(options, dialogues=dialogues, data=data, settings=settings)

    monkeypatch.setattr("ivr.cli._serving.serve", record)
    monkeypatch.setattr("ivr.call.logs.log_as_json", lambda level: None)

    def run(*arguments, **environment):
        result = CliRunner().invoke(main, ["serve", *map(str, arguments)], env=environment)
        assert not isinstance(result.exception, Exception), result.exception
        return served if result.exit_code == 0 else result.output

    return run


def test_the_defaults_stay_on_loopback(serve):
    served = serve(BANK)
    assert (served["settings"].host, served["settings"].port) == ("127.0.0.1", 5060)
    assert served["http"] is None


def test_an_option_beats_the_environment_which_beats_the_file(serve, tmp_path):
    (tmp_path / "dialogue.yaml").touch()
    path = tmp_path / "ivr.toml"
    path.write_text((DEPLOY / "ivr.toml").read_text() + "Max-Calls = 7\nmedia_timeout = 8\n")
    served = serve("--settings", path, "--max-calls", 900, IVR_MAX_CALLS="8", IVR_HTTP="[::1]:81")
    settings = served["settings"]
    assert served["dialogues"] == (tmp_path / "dialogue.yaml",)
    assert (settings.max_calls, settings.max_calls_per_peer) == (900, 900)
    assert (served["http"], settings.media_timeout) == (("::1", 81), 8)
    assert settings.trusted_peers == (ip_network("192.0.2.5"),)


@pytest.mark.parametrize("name", ["ivr1", "ivr2"])
def test_a_compose_service_has_settings_that_work_in_the_image(serve, monkeypatch, tmp_path, name):
    site = {"ADDRESS": "192.0.2.5", "IVR_KEY": "A" * 43, "DATABASE_PASSWORD": "x", "HOTLINE": "."}
    site["PUBLIC_ADDRESS"] = "203.0.113.5"
    text = re.sub(
        r"\$\{(\w+).*?\}", lambda use: site[use[1]], (DEPLOY / "compose.yaml").read_text()
    )
    service = yaml.safe_load(text)["services"][name]
    image = dict(re.findall(r"(IVR_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))
    for variable, value in (image | service["environment"]).items():
        monkeypatch.setenv(variable, value)
    _serve, _dialogue, *options = service["command"].split()
    settings = serve(BANK, *options)["settings"]
    assert settings.trusts("192.0.2.5")
    assert (settings.public_address, settings.public_media_address) == (None, "203.0.113.5")
    assert key_ring(tmp_path)


def test_passwords_come_from_a_file_or_the_environment(serve, tmp_path):
    (tmp_path / "secret").write_text("open sesame\n")
    options = ["--sip-user", "pbx", "--sip-password-file", tmp_path / "secret"]
    options += ["--register", "700@127.0.0.1"]
    environment = {"IVR_REGISTER_PASSWORD": "swordfish", "IVR_TRUST": "127.0.0.2, 127.0.1.9/24"}
    settings = serve(BANK, *options, **environment)["settings"]
    assert settings.credentials.password == "open sesame"
    assert settings.registration.registrar == "sip:700@127.0.0.1"
    assert settings.registration.credentials.password == "swordfish"
    assert settings.trusts("127.0.1.200")
    assert "sesame" not in repr(settings)
    assert "swordfish" not in repr(settings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sip 0.0.0.0:5060", "Say who may call"),
        ("--sip 127.0.0.1", "expected HOST:PORT"),
        ("--sip pbx:5060", "not an IP address"),
        ("--trust pbx", "'pbx' does not appear to be"),
        ("--rtp-ports 20000-100", "expected FIRST-LAST"),
        ("--rtp-ports 10001-10002", "an even port and the next"),
        ("--sip-user pbx", "IVR_SIP_PASSWORD"),
        ("--register sip:700:secret@127.0.0.1", "with no password in it"),
        ("--audiosocket 0.0.0.0:9092", "--trust ADDRESS"),
        ("--twilio-url https://ivr.example.com", "needs --http"),
        ("--http 0 --twilio-url https://ivr.example.com", "IVR_TWILIO_AUTH_TOKEN"),
        (f"--http 0 --twilio-url http://a.example --twilio-auth-token-file {BANK}", "use https"),
        (f"--tls-key {BANK}", "both"),
    ],
)
def test_a_mistake_is_named(serve, options, message):
    assert message in serve(BANK, *options.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [("trusted = 1", "did you mean trust?"), ("sip = ", "line 1"), ("sip = []", "takes one value")],
)
def test_a_mistake_in_the_file_is_named(serve, tmp_path, text, message):
    (tmp_path / "ivr.toml").write_text(text + "\n")
    assert message in serve(BANK, "--settings", tmp_path / "ivr.toml")
