"""Real PostgreSQL and MariaDB servers on loopback, and SQLite files. PYTEST_DONT_REWRITE"""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.servers import free_ports, installed, serving

USER, PASSWORD = "emolex", "s3cret/for:tests@%"


class Database:
    def __init__(self, url):
        self.url = url
        self.kind = url.get_backend_name()
        self.engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")

    def run(self, *statements):
        with self.engine.connect() as connection:
            for statement in statements:
                connection.execute(sa.text(statement))

    def insert(self, table, rows):
        """`rows` are dicts with the same keys."""
        with self.engine.connect().execution_options(isolation_level="SERIALIZABLE") as connection:
            connection.execute(sa.table(table, *map(sa.column, rows[0])).insert(), rows)
            connection.commit()

    def plain_url(self, **changes):
        """As a user would write it, with no driver."""
        return self.url.set(drivername=self.kind, **changes).render_as_string(hide_password=False)

    def new_database(self):
        name = f"db_{uuid.uuid4().hex[:8]}"
        self.run(f"CREATE DATABASE {name}")
        return Database(self.url.set(database=name))


@contextmanager
def _server_folder():
    """A folder and the options to run a server in it. Neither server runs as root."""
    with tempfile.TemporaryDirectory() as name:
        options = {"user": "nobody"} if os.geteuid() == 0 else {}
        if options:
            shutil.chown(name, "nobody")
        yield Path(name), options


@contextmanager
def postgresql():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs, (port,) = Path(installed(found, "PostgreSQL")).resolve().parent, free_ports(1)
    server = Database(sa.URL.create("postgresql+psycopg", USER, PASSWORD, "127.0.0.1", port, "postgres"))
    with _server_folder() as (folder, options):
        (folder / "password").write_text(PASSWORD)
        login = ["--username", USER, "--pwfile", "password", "--auth", "scram-sha-256"]
        create = [programs / "initdb", "data", "--no-sync", "--encoding", "UTF8", "--locale", "C", *login]
        subprocess.run(create, check=True, capture_output=True, cwd=folder, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with serving([*command, "-c", "timezone=America/Lima"], folder, server.run, **options) as process:
            try:
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)  # its children lead sessions of their own
                process.wait()


@contextmanager
def mariadb():
    program = installed(shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin"), "MariaDB")
    (port,) = free_ports(1)
    server = Database(sa.URL.create("mysql+pymysql", USER, PASSWORD, "127.0.0.1", port))
    with _server_folder() as (folder, options):
        common = [
            "--no-defaults",
            f"--datadir={folder}/data",
            "--innodb-log-file-size=16M",
            "--skip-name-resolve",
        ]
        subprocess.run(
            ["mariadb-install-db", *common], check=True, capture_output=True, cwd=folder, **options
        )
        (folder / "init.sql").write_text(
            f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        command = [
            *(program, *common, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"),
            *(
                f"--init-file={folder}/init.sql",
                "--character-set-server=utf8mb4",
                "--default-time-zone=-05:00",
            ),
        ]
        with serving(command, folder, server.run, **options):
            yield server


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def mysql_server():
    with mariadb() as server:
        yield server


@pytest.fixture(params=["postgresql", "mysql", "sqlite"])
def database(request, tmp_path):
    """An empty database of each kind. The servers' own time zone is UTC-5."""
    if request.param == "sqlite":
        return Database(sa.make_url(f"sqlite:///{tmp_path}/posts.db"))
    return request.getfixturevalue(f"{request.param}_server").new_database()
