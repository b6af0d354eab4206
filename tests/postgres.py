"""A real PostgreSQL server, started by the tests that need one."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.processes import free_port, installed

USER, PASSWORD = "rollcast", "s3cret-horse-battery"
# PostgreSQL refuses to run as root.
OWNER = "nobody" if os.geteuid() == 0 else None


@dataclass
class Postgres:
    programs: Path
    folder: Path
    port: int

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=OWNER, cwd=self.folder, check=True, capture_output=True)

    @property
    def running(self):
        return (self.folder / "data" / "postmaster.pid").exists()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "start", "-t", "180", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-t", "180", "-m", "fast")

    def database(self, encoding="UTF8"):
        """The SQLAlchemy URL of a new, empty database."""
        name, address = f"db_{uuid.uuid4().hex}", f"{USER}:{PASSWORD}@127.0.0.1:{self.port}"
        options = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
        with psycopg.connect(f"postgresql://{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql+psycopg://{address}/{name}"


@contextmanager
def postgres_server():
    initdb = installed("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(initdb.resolve().parent, Path(folder), free_port())
        (secret := server.folder / "password").write_text(PASSWORD)
        if OWNER:
            shutil.chown(folder, OWNER)
            shutil.chown(secret, OWNER)
        server.run("initdb", "-NU", USER, "-A", "password", "-E", "UTF8", "--pwfile", secret)
        server.start()
        try:
            yield server
        finally:
            if server.running:
                server.stop()
