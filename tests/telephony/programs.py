"""`ivr serve`, Kamailio and baresip as processes on loopback, each with its log in a file."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.telephony.exchange import free_port, wait_until
from tests.telephony.peer import Peer

DEPLOY = Path(__file__).parents[2] / "deploy"
IVR = [sys.executable, "-c", "from ivr.cli.main import main; main()"]
# A busy test machine is no overload.
PATIENCE = (
    "import ivr.call.hotline, ivr.telephony.switchboard;"
    "ivr.call.hotline.LONGEST_BACKLOG = ivr.telephony.switchboard.MAX_TICK_LAG = 60;"
)
SLOW_START = """
import asyncio, os
start = ivr.call.hotline.Hotline.start
async def start_later(hotline):
    while not os.path.exists({!r}):
        await asyncio.sleep(0.02)
    await start(hotline)
ivr.call.hotline.Hotline.start = start_later
"""


class Program:
    def __init__(self, folder, command, environment=None):
        folder.mkdir(exist_ok=True)
        self._log = folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                cwd=folder,
                env=os.environ | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for(self, pattern, seconds=60):
        def found():
            running = self.process.poll() is None
            match = re.search(pattern, self.log)
            assert match or running
            return match

        try:
            return wait_until(found, seconds)
        except AssertionError:
            raise AssertionError(f"no {pattern!r} in:\n{self.log[-5000:]}") from None

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Serve(Program):
    def __init__(self, folder, *arguments, environment=None, start_after=None):
        """With `start_after`, it listens at once but is not ready until that file exists."""
        delay = SLOW_START.format(str(start_after)) if start_after else ""
        command = [*IVR[:2], PATIENCE + delay + IVR[2], "serve", *arguments]
        command += ["--sip", "127.0.0.1:0", "--workers", 1]
        super().__init__(folder, command, environment)

    @property
    def address(self):
        return "127.0.0.1", int(self.wait_for(r'"sip": "127.0.0.1:(\d+)"')[1])

    def wait_until_ready(self):
        self.wait_for('"message": "ready"', 600)  # A first run downloads the models.

    def logged(self, message):
        entries = (json.loads(line) for line in self.log.splitlines() if line.endswith("}"))
        return [entry for entry in entries if entry["message"] == message]


class Kamailio(Program):
    """Runs deploy/kamailio/kamailio.cfg as it is, with a site.cfg for loopback."""

    def __init__(self, program, folder, servers, public="127.0.0.1"):
        folder.mkdir()
        self.address = ("127.0.0.1", free_port())
        self.tcp_port, self.tls_port = free_port(socket.SOCK_STREAM), free_port(socket.SOCK_STREAM)
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
        make += " -keyout key.pem -out certificate.pem"
        subprocess.run([program("openssl"), *make.split()], cwd=folder, capture_output=True)
        site = (DEPLOY / "kamailio" / "site.cfg").read_text()
        for theirs, ours in {
            **{
                f"{name}:192.0.2.5:{usual} advertise 192.0.2.5:{usual}": (
                    f"{name}:127.0.0.1:{port} advertise {public}:{port}"
                )
                for name, usual, port in [
                    ("udp", 5060, self.address[1]),
                    ("tcp", 5060, self.tcp_port),
                    ("tls", 5061, self.tls_port),
                ]
            },
            "udp:192.0.2.5:5070": f"udp:127.0.0.1:{free_port()}",
            "198.51.100.0/24": "127.0.0.4/30,127.0.0.1/32",
            "/etc/kamailio": str(folder),
        }.items():
            site = site.replace(theirs, ours)
        (folder / "site.cfg").write_text(site)
        listed = "".join(f"1 sip:{host}:{port}\n" for host, port in servers)
        (folder / "dispatcher.list").write_text(listed)
        config = shutil.copy(DEPLOY / "kamailio" / "kamailio.cfg", folder)
        super().__init__(folder, [program("kamailio"), "-DD", "-E", "-Y", folder, "-f", config])
        self.wait_for("Listening on")
        with closing(Peer(self.address)) as prober:  # It says so before it does.
            prober.await_service()


class Asterisk(Program):
    """Runs the files of deploy/asterisk with their addresses replaced, beside three test phones.

    `root` may be a Debian tree of its own, so Asterisk is started with that tree's loader.
    """

    MODULES = """res_pjproject res_sorcery_config res_sorcery_memory res_sorcery_astdb res_pjsip
        res_pjsip_session res_pjsip_sdp_rtp res_pjsip_pubsub res_pjsip_refer res_pjsip_caller_id
        res_pjsip_header_funcs res_pjsip_endpoint_identifier_ip chan_pjsip res_rtp_asterisk
        res_timing_timerfd bridge_simple bridge_softmix bridge_holding codec_ulaw codec_alaw
        pbx_config app_dial app_stack app_exec app_playback func_strings func_cut func_callerid
        func_uri func_uuid res_curl func_curl res_audiosocket app_audiosocket"""

    def __init__(self, root, folder, replacements, agent, own_dial_plan):
        folder.mkdir()
        self.address = ("127.0.0.1", free_port())
        libraries = next(root.glob("usr/lib/*/asterisk")).parent
        places = dict.fromkeys(
            ("etc", "varlib", "db", "key", "spool", "run", "log", "cache"), folder
        )
        places |= {"mod": libraries / "asterisk" / "modules", "data": root / "usr/share/asterisk"}
        shipped = {path.name: path.read_text() for path in (DEPLOY / "asterisk").iterdir()}
        for theirs, ours in replacements.items():
            shipped = {name: text.replace(theirs, ours) for name, text in shipped.items()}
        phone = "type=endpoint\ncontext=to-ivr\nallow=ulaw\ndirect_media=no"
        pjsip = [
            f"[udp]\ntype=transport\nbind=127.0.0.1:{self.address[1]}",
            shipped["pjsip.conf"].replace("match=192.0.2.10", "match=127.0.0.9"),
            f"[callers]\n{phone}\n[callers]\ntype=identify\nendpoint=callers\nmatch=127.0.0.1",
            *(
                f"[{name}]\n{phone}\naors={name}\n[{name}]\ntype=aor\ncontact=sip:{name}@{agent}"
                for name in ("agent", "reception")
            ),
        ]
        files = {
            "asterisk.conf": ["[directories]", *(f"ast{n}dir => {p}" for n, p in places.items())],
            "modules.conf": ["[modules]", *(f"load => {m}.so" for m in self.MODULES.split())],
            "logger.conf": ["[logfiles]", "console => error,warning,notice,verbose"],
            "pjsip.conf": pjsip,
            "extensions.conf": [shipped["extensions.conf"], own_dial_plan],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")
        command = [
            next(libraries.glob("ld-linux*")),
            "--library-path",
            f"{libraries}:{root}/usr/lib",
        ]
        command += [root / "usr/sbin/asterisk", "-f", "-n", "-vvv", "-C", folder / "asterisk.conf"]
        super().__init__(folder, command)
        self.wait_for("Asterisk Ready")


class Baresip(Program):
    """Dials at once and plays a WAV file. Its log shows all SIP."""

    def __init__(self, program, folder, uri, microphone, account_options=""):
        folder.mkdir()
        self._console = ("127.0.0.1", free_port())
        modules = ("g711", "aufile", "aubridge", "srtp", "cons")
        settings = [
            "module_path /usr/lib/baresip/modules",
            "net_interface 127.0.0.1",
            "sip_listen 127.0.0.1:0",
            f"cons_listen 127.0.0.1:{self._console[1]}",
            f"audio_source aufile,{microphone}",
            "audio_player aubridge,speaker",
            "audio_alert aubridge,bell",
            *(f"module {name}.so" for name in modules),
            "module_app account.so",
            "module_app menu.so",
        ]
        (folder / "config").write_text("\n".join(settings) + "\n")
        account = f"<sip:5550100@127.0.0.1>;regint=0{account_options}\n"
        (folder / "accounts").write_text(account)
        command = [program("baresip"), "-4", "-s", "-f", folder, "-t", 90, "-e", f"/dial {uri}"]
        super().__init__(folder, command)

    def press(self, keys):
        """By RFC 4733. The console takes the byte 4 for the release of a key."""
        with socket.socket(type=socket.SOCK_DGRAM) as console:
            for key in keys:
                for code in (key.encode(), b"\x04"):
                    console.sendto(code, self._console)
                    time.sleep(0.1)
