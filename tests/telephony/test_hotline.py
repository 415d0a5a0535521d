"""Real clients call real `ivr serve` processes, alone and behind Kamailio with PostgreSQL."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import soundfile

from ivr.audio import SAMPLE_RATE, write_wav
from ivr.speech.voice import synthesize
from ivr.store.store import Store
from tests.store.postgres import running_postgres
from tests.telephony.exchange import free_port, wait_until
from tests.telephony.peer import Peer
from tests.telephony.programs import IVR, Baresip, Kamailio, Serve
from tests.telephony.sipp import (
    Sipp,
    answered,
    bye_from_us,
    call,
    expect,
    first,
    offer,
    press,
    refused,
    reply,
    speak,
    within,
)

ZIP = "94110"
DIALOGUE = """
identify: {kind: digits, length: 4, prompt: "Account?"}
questions:
  - {field: zip, kind: digits, length: 5, prompt: "Zip code?"}
outcomes:
  rejected: {say: "No."}
  locked: {say: "No."}
  verified:
    say: "Yes."
"""


def keyed(account, answer, outcome):
    return [call(), press(account, 2), press(answer, 10), bye_from_us(outcome)]


def write_hotline(folder, agent_port, environment):
    """Two dialogues: 100 hangs up with the outcome, and 200 hands verified calls on."""
    paths = [folder / "plain.yaml", folder / "transfer.yaml"]
    paths[0].write_text(f'name: plain\nnumbers: ["100"]{DIALOGUE}')
    transfer = f"    transfer: sip:agent@127.0.0.1:{agent_port}\n"
    transfer += "fallback: sip:reception@127.0.0.1\n"
    paths[1].write_text(f'name: transfer\nnumbers: ["200"]{DIALOGUE}{transfer}')
    profiles = folder / "profiles.csv"
    profiles.write_text("account,zip\n" + "".join(f"{n},{ZIP}\n" for n in range(1001, 1010)))
    command = [*IVR, "profiles", "import", profiles, "--data", folder / "data"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return [*paths, "--data", folder / "data"]


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    """The zip code, said again and again, as a caller would if asked again."""
    folder = tmp_path_factory.mktemp("voice")
    answer = synthesize("nine, four, one, one, zero.", "en_US-john-medium")
    audio = np.concatenate([np.zeros(3 * SAMPLE_RATE, np.int16), answer] * 12)
    write_wav(folder / "zip.wav", audio)
    write_wav(folder / "silence.wav", np.zeros_like(audio))
    soundfile.write(folder / "zip.ulaw", audio, SAMPLE_RATE, format="RAW", subtype="ULAW")
    return folder


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with ExitStack() as running:
        url = running.enter_context(running_postgres()).new_database()
        database = {"IVR_DATABASE_URL": url}
        agent_port = free_port()
        arguments = write_hotline(folder, agent_port, database)
        servers = [
            running.enter_context(closing(Serve(folder / name, *arguments, environment=database)))
            for name in ("a", "b")
        ]
        for server in servers:
            server.wait_until_ready()
        proxy = Kamailio(program, folder / "proxy", [server.address for server in servers])
        running.enter_context(closing(proxy))
        yield SimpleNamespace(servers=servers, proxy=proxy, agent_port=agent_port, database=url)


@pytest.fixture
def sipp(program, tmp_path, opened):
    def run(steps, server, *options, **details):
        options = ("-s", "100", "-r", 5, *options)
        return opened(Sipp(program, tmp_path, steps, server, *options, **details))

    return run


def taken(site):
    return np.array([len(server.logged("SIP call taken")) for server in site.servers])


def test_sipp_and_baresip_are_judged_by_what_they_say(site, voice, sipp, program, tmp_path, opened):
    host, port = address = site.servers[0].address
    spoken = [call(), press("1001", 2), speak(voice / "zip.ulaw"), bye_from_us("verified")]
    runs = [sipp(spoken, address), sipp(keyed("1002", "94111", "rejected"), address)]
    phone = opened(
        Baresip(program, tmp_path / "phone", f"sip:100@{host}:{port}", voice / "zip.wav")
    )
    phone.wait_for("Call established")
    phone.press("1003")
    assert phone.wait_for(r"X-IVR-Result: (\w+)")[1] == "verified"
    for run in runs:
        run.passed()
    assert ZIP not in re.sub(r"[0-9a-f]{8,}|:\d+", "", site.servers[0].log)


def test_baresip_over_tls_with_srtp_is_handed_to_an_agent(site, voice, program, tmp_path, opened):
    contact = "Contact: <sip:agent@[local_ip]:[local_port]>"
    steps = [expect("INVITE"), reply(200, contact, tag=";tag=1", body=offer()), expect("ACK")]
    agent = opened(Sipp(program, tmp_path, steps, port=site.agent_port))
    uri = f"sip:200@127.0.0.1:{site.proxy.tls_port};transport=tls"
    phone = opened(
        Baresip(program, tmp_path / "phone", uri, voice / "silence.wav", ";mediaenc=srtp-mand")
    )
    phone.wait_for("Call established")
    phone.press("1004")
    phone.press(ZIP)
    assert phone.wait_for(r"X-IVR-Result: (\w+)")[1] == "verified"
    assert "SRTP is Enabled" in phone.log
    assert re.search(r"^TLS .*\nREFER ", phone.log, re.MULTILINE)
    # baresip leaves the header inside the URI of its INVITE.
    received = bytes.fromhex(re.search("User-to-User=([0-9a-f]+)", agent.passed())[1])
    outcome, reference = received.decode().removeprefix("\0").split(";")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IVR_DATABASE_URL", site.database)
        with Store.open(tmp_path / "data") as store:
            record = store.references.redeem(reference)
            assert (outcome, record.outcome, record.account) == ("verified", "verified", "1004")
            assert store.references.redeem(reference) is None


def test_a_failed_transfer_goes_to_the_fallback_over_tcp(site, sipp):
    over_tcp = {
        "via": "Via: SIP/2.0/TCP [local_ip]:[local_port];branch=[branch]",
        "contact": "Contact: <sip:5550100@[local_ip]:[local_port];transport=tcp>",
    }
    steps = [first("INVITE", 1, body=offer(), **over_tcp), answered(), within("ACK", 1, **over_tcp)]
    steps += [press(f"1007{ZIP}", 2, **over_tcp), expect("REFER", "<sip:agent@"), reply(403)]
    steps += [expect("REFER", "<sip:reception@.*User-to-User=00"), reply(202)]
    steps += [within("BYE", 20, **over_tcp), expect(200)]
    sipp(steps, ("127.0.0.1", site.proxy.tcp_port), "-s", "200", "-t", "t1").passed()


def test_two_servers_share_the_calls_and_the_lock_out(site, sipp):
    before = taken(site)
    sipp(keyed("1005", "11111", "rejected"), site.proxy.address, calls=5).passed()
    assert all(taken(site) > before)
    owner = [call(), press("1005", 2), bye_from_us("locked")]
    for run in [sipp(owner, server.address) for server in site.servers]:
        run.passed()


def test_the_proxy_turns_strangers_away(site, sipp):
    steps = [first("INVITE", 1, body=offer()), refused(1, 403)]
    sipp(steps, site.proxy.address, host="127.0.0.3").passed()


def test_behind_a_nat_trunks_see_the_public_address_and_servers_the_private(
    start, program, tmp_path, opened
):
    exchange = start()
    proxy = opened(Kamailio(program, tmp_path / "proxy", [exchange.address], public="127.0.0.9"))
    trunk = opened(Peer(proxy.address))
    trunk.fixed["From"] = f'""unknown"" {trunk.fixed["From"]}'
    answer = trunk.ask("INVITE", body=trunk.offer)
    routes = ",".join(answer.all("Record-Route")).split(",")
    assert [re.search("sip:([0-9.]+)", route)[1] for route in routes] == ["127.0.0.1", "127.0.0.9"]
    trunk.fixed |= {"To": answer["To"], "Route": ",".join(reversed(routes))}
    trunk.send(trunk.compose("ACK", uri=answer["Contact"].strip("<>")))
    exchange.loop.call_soon_threadsafe(exchange.desk().on_key, "#")
    assert "127.0.0.9" in trunk.reply(trunk.expect("BYE"))["Via"]


def test_when_one_server_is_killed_the_other_takes_the_calls(site, sipp, opened):
    trunk = opened(Peer(site.proxy.address))
    site.servers[0].close()
    assert [trunk.ask("OPTIONS").status for _ in range(2)] == [200, 200]
    before = taken(site)
    sipp(keyed("1006", ZIP, "verified"), site.proxy.address, calls=3).passed()
    assert list(taken(site) - before) == [0, 3]
    site.servers[1].close()
    down = trunk.ask("OPTIONS")
    assert (down.status, down["Retry-After"]) == (503, "5")
    steps = [first("INVITE", 1, body=offer()), refused(1, 503, "Retry-After: 5")]
    sipp(steps, site.proxy.address).passed()


def test_a_server_needs_no_setting_up_and_drains_on_sigterm(tmp_path, opened):
    go_on = tmp_path / "go-on"
    arguments = [*write_hotline(tmp_path, 9, {}), "--http", 0]
    server = opened(Serve(tmp_path / "server", *arguments, start_after=go_on))
    caller, prober = opened(Peer(server.address)), opened(Peer(server.address))
    assert prober.ask("OPTIONS").status == 503
    go_on.touch()
    server.wait_until_ready()
    health = server.wait_for(r"http://127.0.0.1:\d+")[0] + "/health"
    assert (prober.ask("OPTIONS").status, httpx.get(health).status_code) == (200, 200)
    assert caller.invite(uri="sip:100@127.0.0.1").status == 200
    caller.press("1001")
    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: prober.ask("OPTIONS").status == 503)
    assert prober.invite(uri="sip:100@127.0.0.1")["Retry-After"] == "5"
    assert caller.hang_up_by_key(ZIP)["X-IVR-Result"] == "verified"
    assert server.process.wait(30) == 0
