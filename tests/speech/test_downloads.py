"""Fetching a voice, each time in a new process, as the hub's client reads its settings once."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ivr.speech import downloads
from ivr.speech.downloads import ModelError

CONTENT = bytes(range(256)) * 400
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
FILES = [f"{downloads.PROMPT_VOICE}.onnx", f"{downloads.PROMPT_VOICE}.onnx.json"]
FETCH = """
import sys
from ivr.speech import downloads
downloads.VOICES[downloads.PROMPT_VOICE] = (sys.argv[1], sys.argv[1])
try:
    downloads.voice_file()
except downloads.ModelError as error:
    sys.exit(str(error))
"""


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.tokens.add(self.headers["Authorization"])
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", f'"{CHECKSUM}"')
        self.send_header("Content-Length", len(CONTENT) - start)
        self.end_headers()
        return CONTENT[start:]

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[:5000] if self.server.breaks > 0 else body)
        self.server.breaks -= 1

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.breaks, server.tokens = 0, set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("IVR_CACHE", str(tmp_path))
        yield server
        server.shutdown()


def fetch(checksum=CHECKSUM, **variables):
    command = [sys.executable, "-c", FETCH, checksum]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def visible_files():
    return sorted(path.name for path in downloads.models_folder().glob("[!.]*"))


def test_a_voice_comes_from_a_mirror_with_a_token_over_a_connection_that_breaks(mirror):
    mirror.breaks = 1
    assert fetch(HF_TOKEN="hf_mine").returncode == 0
    assert mirror.tokens == {"Bearer hf_mine"}
    assert visible_files() == FILES
    assert (downloads.models_folder() / FILES[0]).read_bytes() == CONTENT


def test_offline_mode_asks_nobody_and_names_the_way_without_internet(mirror):
    assert "ivr models --from" in fetch(HF_HUB_OFFLINE="1").stderr
    assert not mirror.tokens
    assert visible_files() == []


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(mirror):
    said = fetch(ALL_PROXY="socks://me:secret@127.0.0.1:1").stderr
    assert "ALL_PROXY" in said
    assert "secret" not in said


def test_a_wrong_checksum_leaves_nothing(mirror):
    assert "checksum" in fetch("0" * 64).stderr
    assert visible_files() == []


def test_a_folder_stands_in_for_the_internet(mirror, tmp_path):
    source = tmp_path / "carried"
    source.mkdir()
    with pytest.raises(ModelError, match="lacks"):
        downloads.copy_models(source, downloads.models_folder())
    for name in FILES:
        (source / name).write_bytes(b"cut short")
    with pytest.raises(ModelError, match="damaged"):
        downloads.copy_models(source, downloads.models_folder())
    assert visible_files() == []
