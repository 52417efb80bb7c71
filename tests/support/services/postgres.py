import os
import pwd
import signal
import subprocess
import uuid
from typing import Any

import psycopg
from psycopg import sql

from tests.support.services.programs import INITDB, PGBOUNCER
from tests.support.services.server import HOST, Server, ServerFailed

ROLE = "tcab"
NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


class Postgres(Server):
    """A PostgreSQL cluster. Commits reach the disk only if it is `durable`."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, *, durable: bool = False, settings: dict[str, str] | None = None) -> None:
        self.programs = INITDB.require().resolve().parent
        self.settings = {
            "listen_addresses": HOST,
            "unix_socket_directories": "",
            "max_connections": "300",
            **({} if durable else NOT_DURABLE),
            **(settings or {}),
        }

    def url(self, database: str) -> str:
        return f"postgresql://{ROLE}@{HOST}:{self.port}/{database}"

    def create_database(self, template: str | None = None) -> str:
        """The URL of a new database: empty, or a copy of `template` (a URL or a name)."""
        name = f"tcab_{uuid.uuid4().hex}"
        self._execute("CREATE DATABASE {} TEMPLATE {}", name, template or "template1")
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self._execute("DROP DATABASE {} WITH (FORCE)", url)

    def _execute(self, statement: str, *databases: str) -> None:
        names = (sql.Identifier(database.rpartition("/")[2]) for database in databases)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql.SQL(statement).format(*names))

    def process_options(self) -> dict[str, Any]:
        return super().process_options() | _not_as_root()

    def prepare(self) -> None:
        options = self.process_options()
        os.chown(self.folder, options.get("user", -1), options.get("group", -1))
        flags = ["--auth=trust", f"--username={ROLE}", "--encoding=UTF8", "--locale=C", "--no-sync"]
        result = subprocess.run(
            [self.programs / "initdb", *flags, "data"], capture_output=True, text=True, **options
        )
        if result.returncode:
            raise ServerFailed(f"initdb failed:\n{result.stderr}")

    def command(self) -> list[str]:
        flags = [f"--{name}={value}" for name, value in self.settings.items()]
        return [str(self.programs / "postgres"), "-D", "data", "-p", str(self.port), *flags]

    def is_ready(self) -> bool:
        return _accepts(self.url("postgres"))


class PgBouncer(Server):
    """A connection pooler in front of every database of `postgres`."""

    stop_signal = signal.SIGQUIT  # Since 1.23, SIGTERM waits for every client to leave.

    def __init__(self, postgres: Postgres, pool_mode: str) -> None:
        self.postgres = postgres
        self.pool_mode = pool_mode

    def url(self, database: str) -> str:
        """The URL through the pooler of `database`, which is a URL or a name."""
        return f"postgresql://{ROLE}@{HOST}:{self.port}/{database.rpartition('/')[2]}"

    def process_options(self) -> dict[str, Any]:
        return super().process_options() | _not_as_root()

    def command(self) -> list[str]:
        self.folder.chmod(0o755)
        lines = [
            "[databases]",
            f"* = host={HOST} port={self.postgres.port} user={ROLE}",
            "[pgbouncer]",
            f"listen_addr = {HOST}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            f"pool_mode = {self.pool_mode}",
            "default_pool_size = 50",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines), encoding="utf-8")
        return [str(PGBOUNCER.require()), "pgbouncer.ini"]

    def is_ready(self) -> bool:
        return _accepts(self.url("postgres"))


def _not_as_root() -> dict[str, Any]:
    """PostgreSQL and PgBouncer refuse to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _accepts(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True
