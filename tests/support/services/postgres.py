import os
import pwd
import signal
import subprocess
import uuid
from typing import Any

import psycopg
from psycopg import sql

from tests.support.services.programs import INITDB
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
        options = super().process_options()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        return options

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
        try:
            psycopg.connect(self.url("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True
