"""nginx in front of the server, with HTTPS and a path prefix, as the manual sets it up."""

import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.web.hosting import wait_for

MANUAL = Path(__file__).parents[3] / "docs" / "api.md"
CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    {location}
  }}
}}
"""


@dataclass
class Proxy:
    url: str
    process: subprocess.Popen

    def cut(self):
        """As when a cable is pulled: nothing is refused or closed, and nothing arrives."""
        self.process.send_signal(signal.SIGSTOP)

    def mend(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running_proxy(program, upstream, folder):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    make += " -keyout key.pem -out certificate.pem"
    subprocess.run([program("openssl"), *make.split()], cwd=folder, capture_output=True, check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    assert "http://127.0.0.1:8080" in location
    location = location.replace("http://127.0.0.1:8080", upstream)
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, location=location))
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    proxy = Proxy(f"https://127.0.0.1:{port}/ivr", subprocess.Popen(command, cwd=folder))
    try:
        wait_for((folder / "nginx.pid").exists)
        yield proxy
    finally:
        proxy.stop()
