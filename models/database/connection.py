"""Connections and transactions, alike on SQLite and PostgreSQL."""

import copy
import fcntl
import hashlib
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel

from models.common import limits
from models.common.refusals import NotFound
from models.database.folder import DatabaseFolder
from models.tables import table_of

if TYPE_CHECKING:
    import psycopg

BUSY_SECONDS = 60
# For the whole process, which answers one heavy read at a time. SQLite holds several copies of an
# answer while it writes it.
SQLITE_HEAP_BYTES = 8 * limits.ANSWER_BYTES
_POSTGRES_ARGUMENTS: dict[str, Any] = {
    "connect_timeout": 10,
    # A server that vanishes without a word is given up after about 30 seconds.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
_POSTGRES_SETTINGS = {
    "TimeZone": "UTC",
    "jit": "off",
    # A process that freezes inside a transaction must not hold its locks for ever.
    "idle_in_transaction_session_timeout": "60s",
    # Nor may the statement of a killed process go on, with nobody left to interrupt it.
    "client_connection_check_interval": "1s",
}
# What the URL's options set has the source `client`. Times are always written in UTC.
_APPLY_SETTINGS = """
SELECT set_config(name, value, false)
FROM unnest(%s::text[], %s::text[]) AS wanted (name, value) JOIN pg_settings USING (name)
WHERE source <> 'client' OR name = 'TimeZone'
"""


class Database:
    def __init__(self, url: str) -> None:
        file = find_sqlite_file(url)
        self.is_sqlite = file is not None
        self._folder = DatabaseFolder(file) if file else None
        self.engine = _open_sqlite(self._folder) if self._folder else _open_postgres(url)
        self._lock_seconds: float | None = None
        self._writer = self._reader = self.engine
        if self.is_sqlite:
            self._writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        else:
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        # SQLite has one writer, and waits for it by polling. Our own threads can queue instead.
        self._turn: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    def waiting_at_most(self, seconds: float) -> "Database":
        """Return this database for writers that give up on a lock of PostgreSQL after so long."""
        impatient = copy.copy(self)
        impatient._lock_seconds = None if self.is_sqlite else seconds
        return impatient

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Open one transaction, which is committed unless the block raises."""
        with self._turn:
            if self._folder:
                self._folder.make_room()
            with Session(self._writer, expire_on_commit=False) as session, session.begin():
                if self._lock_seconds:
                    timeout = f"SET LOCAL lock_timeout = '{self._lock_seconds}s'"
                    session.connection().exec_driver_sql(timeout)
                yield session
            self.check_intact()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Open one consistent view of the database."""
        with Session(self._reader, expire_on_commit=False) as session:
            yield session

    def connect_reader(self) -> sa.Connection:
        """Do the same as `read`, for a caller that closes it."""
        return self._reader.connect()

    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        """Take a lock that ends with the block or with this process. False if another holds it."""
        digest = hashlib.sha256(name.encode()).digest()[:8]
        if self.is_sqlite:
            return _try_file_lock(Path(f"{self.engine.url.database}.{digest.hex()}.lock"))
        return _try_advisory_lock(self.engine, int.from_bytes(digest, "big", signed=True))

    @contextmanager
    def guarding_folder(self) -> Iterator[None]:
        """Keep a reserve on SQLite's disk, and refuse every write once its files are deleted."""
        if self._folder is None:
            yield
            return
        # While a connection is open, SQLite itself never deletes its log.
        with self.engine.connect():
            self._folder.watch()
            yield

    def check_intact(self) -> None:
        """Refuse to go on if SQLite's files were deleted while they were guarded."""
        if self._folder:
            self._folder.check_intact()

    def check_room(self) -> None:
        """Refuse new work if SQLite's disk is full, or its folder is gone."""
        if self._folder:
            self._folder.check_room()

    def close(self) -> None:
        self.engine.dispose()


def find_sqlite_file(url: str) -> Path | None:
    return Path(url.partition(":///")[2]) if url.startswith("sqlite") else None


def check_database_exists(url: str) -> None:
    """A missing SQLite file most often means that this shell lacks the server's settings."""
    if (file := find_sqlite_file(url)) and not file.exists():
        raise NotFound(f"There is no cabinet at {file}. Use the settings of `tcab serve`.")


def connect_postgres(engine: sa.Engine, settings: Mapping[str, str]) -> "psycopg.Connection[Any]":
    """Open a connection outside the pool, with the usual session settings and these.

    They are set after connecting, since PgBouncer refuses them as a start-up parameter.
    """
    import psycopg  # It is slow to import, and SQLite does not need it.

    _, from_url = engine.dialect.create_connect_args(engine.url)
    connection = psycopg.connect(**{**_POSTGRES_ARGUMENTS, **from_url, "client_encoding": "utf8"})
    wanted = {**_POSTGRES_SETTINGS, **settings}
    try:
        # Outside a transaction, so that no rollback undoes them.
        connection.autocommit = True
        connection.execute(_APPLY_SETTINGS, [list(wanted), list(wanted.values())])
        connection.autocommit = False
    except BaseException:
        connection.close()
        raise
    return connection


def is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def upsert(session: Session, table: type[SQLModel]) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that takes an ON CONFLICT clause."""
    return postgresql.insert(table) if is_postgres(session) else sqlite.insert(table)


def insert_rows(session: Session, rows: Iterable[SQLModel]) -> None:
    """Insert many rows with one statement for each table, in the order in which the tables occur.

    The session does not follow them, and they do not learn the keys that the database assigns.
    So a row may come from `model_construct`, which is many times faster than the ORM's constructor.
    """
    by_table = defaultdict(list)
    for row in rows:
        by_table[type(row)].append(row)
    for model, alike in by_table.items():
        table = table_of(model)
        given = (c for c in table.columns if not (c.computed or c is table.autoincrement_column))
        names = [column.name for column in given]
        values = [{name: vars(row)[name] for name in names} for row in alike]
        session.connection().execute(sa.insert(table), values)


@contextmanager
def _try_file_lock(path: Path) -> Iterator[bool]:
    with path.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_held = False
        else:
            is_held = True
        try:
            yield is_held
        finally:
            if is_held:
                path.unlink(missing_ok=True)


@contextmanager
def _try_advisory_lock(engine: sa.Engine, number: int) -> Iterator[bool]:
    with engine.connect() as connection:
        # It leaves the pool, so that it takes no request's place, and closing it ends the lock.
        connection.detach()
        is_held = connection.scalar(sa.select(sa.func.pg_try_advisory_lock(number)))
        connection.commit()
        yield bool(is_held)


def _open_postgres(url: str) -> sa.Engine:
    engine: sa.Engine = sa.create_engine(
        sa.make_url(url).set(drivername="postgresql+psycopg"),
        creator=lambda: connect_postgres(engine, {}),
        pool_size=10,
        max_overflow=25,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    return engine


def _open_sqlite(folder: DatabaseFolder) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        # Connecting would make an empty database in the place of a deleted one.
        folder.check_intact()
        return sqlite3.connect(
            folder.database, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    folder.database.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(folder.database)),
        creator=connect,
        pool_size=10,
        max_overflow=-1,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
            f"PRAGMA hard_heap_limit={SQLITE_HEAP_BYTES};"
        )
        connection.create_function("exact_json", 1, orjson.dumps, deterministic=True)

    # SQLite has no row locks, so a transaction that will write takes the write lock first.
    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))

    return engine
