"""A real MariaDB server, started by the tests that need one."""

import getpass
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pymysql

from tests.postgres import PASSWORD, USER
from tests.processes import eventually, free_port, installed


@dataclass
class MariaDB:
    socket: str
    port: int

    def connect(self):
        with suppress(pymysql.OperationalError):
            return pymysql.connect(unix_socket=self.socket, user="root")

    def run(self, *statements):
        with eventually(self.connect, "MariaDB") as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    def database(self):
        """The SQLAlchemy URL of a new, empty database, in the encoding of an old installation."""
        name = f"db_{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {name} CHARACTER SET latin1", f"GRANT ALL ON {name}.* TO {USER}")
        return f"mysql+pymysql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"


@contextmanager
def mariadb_server():
    program = installed("mariadbd", "/usr/sbin")
    with tempfile.TemporaryDirectory(prefix="mariadb-") as folder:
        server = MariaDB(f"{folder}/socket", free_port())
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        accounts = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(["mariadb-install-db", *options, *accounts], check=True, capture_output=True)
        options += [
            "--bind-address=127.0.0.1",
            f"--port={server.port}",
            f"--socket={server.socket}",
        ]
        with subprocess.Popen([program, *options], stderr=subprocess.DEVNULL) as process:
            try:
                server.run(f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'")
                yield server
            finally:
                process.terminate()
