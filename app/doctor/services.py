"""Checks of the services that a cabinet uses: database, Redis, buckets and public hosts."""

import os
import socket
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import redis
import sqlalchemy as sa
from pydantic import SecretStr

from app.doctor.machine import CheckFailed, CheckWarning, require_writable
from app.pages.formatting import counted, one_line
from jobs.hosts import wrangler
from jobs.hosts.github import GitHub
from jobs.hosts.pages import Pages
from jobs.worker.relay import open_redis
from models.cabinet import open_artifact_bucket, open_public_bucket
from models.config.links import REFERENCES_PREFIX, Links
from models.config.settings import Settings
from models.database.connection import Database, find_sqlite_file
from models.migrations.upgrade import find_migration, list_migrations
from models.publishing.metrics import list_stuck_removals, read_queue_metrics
from models.snapshot.documents import INDEX_KEY
from models.stores.buckets import Bucket, StoreError, WriteConflict
from models.stores.trees import TREES_PREFIX

SNAPSHOT_LAG_SECONDS = 600
_LISTED_REMOVALS = 10

_MAY_WRITE = sa.text(
    "SELECT current_setting('transaction_read_only') = 'off' "
    "AND has_schema_privilege(current_schema(), 'CREATE')"
)


_TIMEOUT_SECONDS = 10


def check_database(settings: Settings) -> str:
    if file := find_sqlite_file(settings.database_url):
        require_writable(file.parent, "TCAB_DATA_DIR")
        if not file.exists():
            return f"{file} will be made at the first start"
        if not os.access(file, os.R_OK | os.W_OK):
            raise CheckFailed(f"This user cannot write to {file}. Change its owner.")
    try:
        with closing(Database(settings.database_url)) as db:
            if not db.is_sqlite:
                _check_pool_mode(db)
            return _check_schema(db)
    except (ValueError, sa.exc.ArgumentError):
        raise _invalid_url("TCAB_BACKEND_DATABASE_URL") from None
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise CheckFailed(f"{cause}\nCheck the database, and TCAB_BACKEND_DATABASE_URL.") from None


def _check_pool_mode(db: Database) -> None:
    """Require that each of two connections keeps a PostgreSQL process to itself."""
    engine = db.engine.execution_options(isolation_level="AUTOCOMMIT")
    with engine.connect() as one, engine.connect() as other:
        # This order shows a pooler that reuses its last connection, and one that takes turns.
        turns = (one, one, other, other, one, other)
        pairs = {(each, each.scalar(sa.select(sa.func.pg_backend_pid()))) for each in turns}
    if not len(pairs) == len({process for _, process in pairs}) == 2:
        raise CheckFailed(
            "A pooler in transaction mode shares these connections, which breaks tcab's prepared "
            "statements and locks. Set PgBouncer's pool_mode = session, or connect directly."
        )


def _check_schema(db: Database) -> str:
    with db.read() as session:
        found, known = find_migration(session.connection()), list_migrations(session.connection())
        if not (db.is_sqlite or session.scalar(_MAY_WRITE)):
            raise CheckFailed("This user may not create tables. Make it the owner, on the primary.")
    if found is None:
        return "empty; its tables will be made at the first start"
    if found not in known:
        raise CheckFailed(
            f"It is at migration {found}, which is from a newer tcab. Upgrade this one."
        )
    if found != known[0]:
        raise CheckWarning(
            f"The next start migrates it from {found} to {known[0]}. Make a backup first."
        )
    _check_queue(db)
    return f"{db.engine.name}, at migration {found}"


def _check_queue(db: Database) -> None:
    figures = read_queue_metrics(db)
    if figures.snapshot.age_seconds > SNAPSHOT_LAG_SECONDS:
        minutes = figures.snapshot.age_seconds // 60
        raise CheckWarning(
            f"The snapshot is {minutes:,.0f} minutes behind. Start or check the workers."
        )


def check_removals(settings: Settings) -> str:
    """Warn of stuck removals. A fault would fail the readiness probe of the workers that retry."""
    try:
        file = find_sqlite_file(settings.database_url)
        if file and not file.exists():
            return "none, since there is no database yet"
        with closing(Database(settings.database_url)) as db:
            with db.read() as session:
                connection = session.connection()
                if find_migration(connection) != list_migrations(connection)[0]:
                    return "not checked, since the database is not at this version's migration"
            stuck = list_stuck_removals(db)
    except (ValueError, sa.exc.SQLAlchemyError):
        raise CheckWarning("Not checked, since the database cannot be read.") from None
    if not stuck:
        return "none is stuck"
    causes = (
        f"{each.run_id}, {each.kind}: {one_line(each.error or 'No worker has finished a try.')}"
        for each in stuck[:_LISTED_REMOVALS]
    )
    summary = f"Stuck, and maybe still public: {counted(len(stuck), 'removal')}."
    advice = "The console lists all at /surfaces. Mend the cause, and the workers will finish."
    raise CheckWarning("\n".join([summary, *causes, advice]))


def check_redis(url: SecretStr) -> str:
    try:
        with open_redis(url) as client:
            # The broker writes through a script. This one deletes a key that does not exist.
            client.eval("return redis.call('del', KEYS[1])", 1, f"tcab:{_probe_name()}")
    except ValueError:
        raise _invalid_url("TCAB_REDIS_URL") from None
    except redis.RedisError as error:
        raise CheckFailed(f"{error}\nCheck that Redis is running, and TCAB_REDIS_URL.") from None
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
    probe = _probe_name()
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
        _probe_conditional_write(bucket)
        bucket.delete([_probe_name()])
        return f"{settings.r2_bucket} can be read, written with conditions, and deleted from"
    try:
        _probe_conditional_write(bucket)
    except StoreError:
        return f"{settings.r2_bucket} can be listed, and not written"
    raise CheckWarning(
        f"This key may write to {settings.r2_bucket}, and a server only lists it. "
        "Give it a read-only key in TCAB_R2_ACCESS_KEY_ID and TCAB_R2_SECRET_ACCESS_KEY."
    )


def _probe_conditional_write(bucket: Bucket) -> None:
    """Test the permission to write with a condition that cannot hold, so nothing is stored."""
    probe = _probe_name()
    try:
        bucket.swap(probe, b"", expected=f'"{"0" * 32}"', content_type="text/plain")
    except WriteConflict:
        return
    bucket.delete([probe])
    raise CheckFailed("This service ignores If-Match, which the snapshot needs. Use R2 or S3.")


def _probe_name() -> str:
    return f"doctor-{uuid.uuid4().hex}"


def _invalid_url(variable: str) -> CheckFailed:
    # The parser's own message would quote a piece of the password.
    return CheckFailed(f"{variable} is not a valid URL. Percent-encode the password in it.")


def check_github(settings: Settings) -> str:
    with _temporary_settings(settings) as temporary, closing(GitHub(temporary)) as host:
        return host.check()


def check_wrangler(settings: Settings) -> str:
    with _temporary_settings(settings) as temporary:
        return wrangler.check_wrangler(temporary)


def check_pages(settings: Settings, project: str) -> str:
    if not settings.cloudflare_account_id:
        raise CheckFailed("Set CLOUDFLARE_ACCOUNT_ID to the account that holds the project.")
    with _temporary_settings(settings) as temporary, closing(Pages(temporary, project)) as host:
        return host.check_project()


def check_deploy_hook(url: SecretStr) -> str:
    if not url.get_secret_value().startswith(("http://", "https://")):
        raise CheckFailed("Set TCAB_SITE_DEPLOY_HOOK_URL to a URL that starts with https://.")
    return "set; not called, since that would deploy the site"


def check_holds_no_credentials(settings: Settings) -> str:
    tokens = {
        "GH_TOKEN": settings.github_token,
        "CLOUDFLARE_API_TOKEN": settings.cloudflare_api_token,
        "TCAB_SITE_DEPLOY_HOOK_URL": settings.site_deploy_hook_url,
    }
    if held := [name for name, token in tokens.items() if token]:
        raise CheckWarning(f"Only workers need {', '.join(held)}. Unset that on this server.")
    return "this server holds no release credential"


def check_builds_domain(settings: Settings) -> str:
    links = Links.from_settings(settings)
    if settings.public_url or not settings.backend_bind.is_loopback:
        needed = {
            "TCAB_BUILDS_DOMAIN": settings.builds_domain,
            "TCAB_ARTIFACTS_PUBLIC_URL": settings.artifacts_public_url,
        }
        if missing := [name for name, value in needed.items() if not value]:
            problem = CheckFailed if settings.public_url else CheckWarning
            raise problem(f"Builds or files open on this machine alone. Set {', '.join(missing)}.")
    if not settings.builds_domain:
        return f"builds are at *.{links.builds_domain}"
    if "/" in settings.builds_domain or "*" in settings.builds_domain:
        raise CheckFailed("Set TCAB_BUILDS_DOMAIN to a bare name, such as builds.example.net.")
    _ask_for_a_build(links.build("doctor"), settings.builds_domain)
    if _site_of(links.build("doctor")) == _site_of(links.console):
        raise CheckWarning(
            f"Builds and the console are both under {_site_of(links.console)}, so a build could "
            "set the console's cookies. Put TCAB_BUILDS_DOMAIN under another registered domain."
        )
    return f"*.{settings.builds_domain} leads to the artifact service"


def _ask_for_a_build(url: str, domain: str) -> None:
    try:
        socket.getaddrinfo(urlsplit(url).hostname, None)
        answer = httpx.get(url, timeout=_TIMEOUT_SECONDS)
    except (socket.gaierror, UnicodeError, httpx.InvalidURL):
        raise CheckFailed(f"{url} does not resolve. Add a DNS record for *.{domain}.") from None
    except httpx.HTTPError as error:
        raise CheckWarning(
            f"{url} did not answer: {error}. Check the proxy and its certificate."
        ) from None
    if answer.is_server_error:
        raise CheckWarning(
            f"{url} answered {answer.status_code}. Check again once the backend runs."
        )
    if "no build" not in answer.text:
        raise CheckFailed(
            f"{url} does not lead to a build's host. Have the proxy send *.{domain} to "
            "TCAB_ARTIFACTS_BIND, with its Host header."
        )


def _site_of(url: str) -> str:
    return ".".join((urlsplit(url).hostname or "").split(".")[-2:])


@contextmanager
def _temporary_settings(settings: Settings) -> Iterator[Settings]:
    """Yield settings with a temporary data folder, and a short lease to shorten timeouts."""
    with tempfile.TemporaryDirectory(prefix="tcab-doctor-") as folder:
        changes = {"data_dir": Path(folder), "lease_seconds": _TIMEOUT_SECONDS / 2}
        yield settings.model_copy(update=changes)
