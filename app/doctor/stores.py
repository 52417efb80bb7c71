"""Checks of the database, Redis and the two buckets."""

import os
import uuid
from contextlib import closing

import redis
import sqlalchemy as sa
from pydantic import SecretStr

from app.doctor.findings import Doubt, Fault
from app.doctor.machine import require_writable
from jobs.worker.relay import open_redis
from models.config.links import REFERENCES_PREFIX
from models.config.settings import Settings
from models.database.connection import Database, find_sqlite_file
from models.migrations.upgrade import find_migration, list_migrations
from models.publishing.metrics import read_queue_metrics
from models.snapshot.documents import INDEX_KEY
from models.stores.buckets import Bucket, StoreError, SwapLost
from models.stores.opening import open_artifact_bucket, open_public_bucket
from models.stores.trees import TREES_PREFIX

NEGLECTED_SECONDS = 600

_MAY_WRITE = sa.text(
    "SELECT current_setting('transaction_read_only') = 'off' "
    "AND has_schema_privilege(current_schema(), 'CREATE')"
)


def check_database(settings: Settings) -> str:
    if file := find_sqlite_file(settings.database_url):
        require_writable(file.parent, "TCAB_DATA_DIR")
        if not file.exists():
            return f"{file} will be made at the first start"
        if not os.access(file, os.R_OK | os.W_OK):
            raise Fault(f"This user cannot write to {file}. Change its owner.")
    try:
        with closing(Database(settings.database_url)) as db:
            return _check_schema(db)
    except (ValueError, sa.exc.ArgumentError):
        raise _garbled("TCAB_BACKEND_DATABASE_URL") from None
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise Fault(f"{cause}\nCheck the database, and TCAB_BACKEND_DATABASE_URL.") from None


def _check_schema(db: Database) -> str:
    with db.read() as session:
        found, known = find_migration(session.connection()), list_migrations(session.connection())
        if not (db.is_sqlite or session.scalar(_MAY_WRITE)):
            raise Fault("This user may not create tables. Make it the owner, on the primary.")
    if found is None:
        return "empty; its tables will be made at the first start"
    if found not in known:
        raise Fault(f"It is at migration {found}, which is from a newer tcab. Upgrade this one.")
    if found != known[0]:
        raise Doubt(f"The next start migrates it from {found} to {known[0]}. Make a backup first.")
    _check_queue(db)
    return f"{db.engine.name}, at migration {found}"


def _check_queue(db: Database) -> None:
    figures = read_queue_metrics(db)
    if figures.snapshot.age_seconds > NEGLECTED_SECONDS:
        minutes = figures.snapshot.age_seconds // 60
        raise Doubt(f"The snapshot is {minutes:,.0f} minutes behind. Start or check the workers.")


def check_redis(url: SecretStr) -> str:
    try:
        with open_redis(url) as client:
            # The broker writes through a script. This one deletes a key that does not exist.
            client.eval("return redis.call('del', KEYS[1])", 1, f"tcab:{_name_probe()}")
    except ValueError:
        raise _garbled("TCAB_REDIS_URL") from None
    except redis.RedisError as error:
        raise Fault(f"{error}\nCheck that Redis is running, and TCAB_REDIS_URL.") from None
    return "answers, and runs scripts"


def check_artifacts(settings: Settings, *, uploads: bool) -> str:
    if not settings.artifacts_bucket:
        require_writable(settings.artifacts_dir, "TCAB_ARTIFACTS_ROOT")
        return f"{settings.artifacts_dir} is writable"
    bucket = open_artifact_bucket(settings)
    if stored := next(bucket.list(TREES_PREFIX), None):
        bucket.exists(stored.key)
    if not uploads:
        return f"{settings.artifacts_bucket} can be read"
    probe = _name_probe()
    bucket.put(probe, b"", content_type="text/plain")
    bucket.delete([probe])
    return f"{settings.artifacts_bucket} can be read, written and deleted from"


def check_public_bucket(settings: Settings, *, writes: bool) -> str:
    if not settings.r2_bucket:
        require_writable(settings.public_dir, "TCAB_DATA_DIR")
        return f"{settings.public_dir} is writable"
    bucket = open_public_bucket(settings)
    next(bucket.list(REFERENCES_PREFIX), None)
    if writes:
        bucket.exists(INDEX_KEY)
        _try_a_doomed_write(bucket)
        return f"{settings.r2_bucket} can be read and written, with conditions"
    try:
        _try_a_doomed_write(bucket)
    except StoreError:
        return f"{settings.r2_bucket} can be listed, and not written"
    raise Doubt(
        f"This key may write to {settings.r2_bucket}, and a server only lists it. "
        "Give it a read-only key in TCAB_R2_ACCESS_KEY_ID and TCAB_R2_SECRET_ACCESS_KEY."
    )


def _try_a_doomed_write(bucket: Bucket) -> None:
    """Its condition cannot hold, so it shows the permission and publishes nothing."""
    probe = _name_probe()
    try:
        bucket.swap(probe, b"", expected=f'"{"0" * 32}"', content_type="text/plain")
    except SwapLost:
        return
    bucket.delete([probe])
    raise Fault("This service ignores If-Match, which the snapshot needs. Use R2 or S3.")


def _name_probe() -> str:
    return f"doctor-{uuid.uuid4().hex}"


def _garbled(variable: str) -> Fault:
    # The parser's own message would quote a piece of the password.
    return Fault(f"{variable} is not a valid URL. Percent-encode the password in it.")
