"""A real PostgreSQL server in a temporary folder, for any test that needs one."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


class PostgresServer:
    def __init__(self, programs, folder):
        self._programs, self.folder = programs, folder
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=ivr", "-E", "UTF8")

    @property
    def running(self):
        return (self.folder / "data" / "postmaster.pid").exists()

    def start(self, durable=False):
        options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= "
            f"-c fsync={'on' if durable else 'off'}"
        )
        self._run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options)

    def stop(self):
        """As abruptly as a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        """Empties the server's one database, and returns its URL for IVR_DATABASE_URL."""
        import psycopg

        url = f"postgresql://ivr@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(url) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return url

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, *arguments, "--pgdata=data"],
            user=self.user,
            cwd=self.folder,
            env={"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")


@contextmanager
def running_postgres(durable=False):
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb") or pytest.skip("needs PostgreSQL")
    with tempfile.TemporaryDirectory(prefix="ivr-postgres-") as folder:
        server = PostgresServer(Path(initdb).parent, Path(folder))
        try:
            server.start(durable)
            yield server
        finally:
            if server.running:
                server.stop()


@contextmanager
def running_pgbouncer(server):
    """Gives the URL of a pooler in transaction mode, with few sessions for its clients to share."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("needs the program pgbouncer")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = server.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={server.port} user=ivr\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
        "log_connections = 0\nlog_disconnections = 0\n"
    )
    command = [program, settings]
    with subprocess.Popen(command, user=server.user, stderr=subprocess.PIPE, text=True) as pooler:
        try:
            assert any("process up" in line for line in pooler.stderr)
            yield f"postgresql://ivr@127.0.0.1:{port}/postgres"
        finally:
            pooler.kill()
