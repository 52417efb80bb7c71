import re
import socket
from contextlib import closing
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.doctor import services
from app.server import running
from models.common.clock import now
from models.common.limits import GIB
from models.config.settings import Bind
from models.database.connection import Database
from models.migrations.upgrade import migrate
from models.tables.publishing import SnapshotChange


def test_a_fresh_machine_is_healthy_and_stays_untouched(doctor, command, github, tmp_path):
    before = sorted(tmp_path.rglob("*"))

    found = doctor(GH_TOKEN=github.token, TCAB_GITHUB_API_URL=github.url)

    assert {line.partition(":")[0] for line in found.values()} == {"ok"}
    assert "ok       git            git version" in command("doctor").out
    assert sorted(tmp_path.rglob("*")) == before
    assert github.requests == []


@pytest.mark.parametrize(
    ("variables", "check", "said"),
    [
        ({"TCAB_BACKEND_BIND": "8787"}, "settings", "fault: .*TCAB_BACKEND_BIND: expected HOST"),
        ({"TCAB_BACKEND_BIND": "0.0.0.0:8787"}, "settings", "fault: .*Set TCAB_READS"),
        ({"TCAB_PUBLIC_ULR": "x"}, "settings", "warning: .*Did you mean TCAB_PUBLIC_URL"),
        ({"TCAB_BACKEND_CHECKOUT": "absent"}, "checkout", "fault: .*Set TCAB_BACKEND_CHECKOUT"),
        ({"TCAB_DATA_DIR": "file/data"}, "disk", "fault: .*cannot write.*TCAB_DATA_DIR"),
        ({"TCAB_ARTIFACTS_ROOT": "file"}, "artifacts", "fault: .*TCAB_ARTIFACTS_ROOT"),
        ({"TCAB_ARTIFACTS_BUCKET": "b"}, "artifacts", "fault: .*needs TCAB_ARTIFACTS_ENDPOINT"),
        ({"TCAB_BACKEND_DATABASE_URL": "sqlite:///file"}, "database", "fault: .*not a database"),
        ({"TCAB_SITE_DEPLOY_HOOK_URL": "hook"}, "deploy hook", "fault: .*starts with https"),
        ({"TCAB_PUBLIC_URL": "https://a.test"}, "builds domain", "fault: .*Set TCAB_BUILDS_DOMAIN"),
        ({"TCAB_BUILDS_DOMAIN": "*.b.test"}, "builds domain", "fault: .*bare name"),
        ({"PATH": "absent"}, "git", "fault: git is not installed"),
    ],
)
def test_each_trouble_is_named_with_its_mend(doctor, working_dir, variables, check, said):
    (working_dir / "file").write_text("Neither a folder nor a database.")

    found = doctor(status=int(said.startswith("fault")), **variables)

    assert re.match(said, found[check], re.DOTALL), found


def test_a_filling_disk_is_a_warning_and_then_a_fault(doctor, set_free_bytes):
    set_free_bytes(2 * GIB)
    assert doctor()["disk"].startswith("warning: 2.0 GiB free")
    set_free_bytes(GIB // 10)
    assert doctor(status=1)["disk"].startswith("fault: Only 0.1 GiB free")


def test_a_bad_manifest_is_a_warning_with_its_path(doctor, checkout):
    manifest = next(checkout.rglob("test-case.toml"))
    manifest.write_text("= broken")

    assert str(manifest.relative_to(checkout)) in doctor()["checkout"]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_migration_and_the_snapshots_lag_are_told(doctor, cabinet, monkeypatch):
    def ask(**options):
        return doctor(TCAB_BACKEND_DATABASE_URL=cabinet.settings.database_url, **options)[
            "database"
        ]

    assert ask().startswith(f"ok: {cabinet.db.engine.name}, at migration ")
    with cabinet.db.write() as session:
        session.exec(sa.update(SnapshotChange).values(at=now() - timedelta(hours=1)))
    assert ask().startswith("warning: The snapshot is 60 minutes behind")

    known = services.list_migrations
    monkeypatch.setattr(
        services, "list_migrations", lambda connection: ["next", *known(connection)]
    )
    assert "to next. Make a backup first." in ask()

    with cabinet.db.write() as session:
        session.exec(sa.text("UPDATE alembic_version SET version_num = 'unheard'"))
    assert "from a newer tcab" in ask(status=1)


def test_the_builds_domain_must_resolve_and_lead_to_the_artifact_service(
    doctor, cabinet, dead_url, monkeypatch
):
    resolve = socket.getaddrinfo

    def zone(host, *arguments, **options):
        if host != "127.0.0.1" and not host.endswith(".builds.test"):
            raise socket.gaierror
        return resolve("127.0.0.1", *arguments, **options)

    def ask(domain, **options):
        return doctor(TCAB_READS="open", TCAB_BUILDS_DOMAIN=domain, **options)["builds domain"]

    monkeypatch.setattr(socket, "getaddrinfo", zone)
    any_port = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))
    exposed = cabinet.settings.model_copy(
        update={**any_port, "reads": "open", "builds_domain": "builds.test"}
    )
    with running(exposed, workers=False) as live:
        right, wrong = live.settings.artifacts_bind.port, live.settings.backend_bind.port
        near = {"TCAB_PUBLIC_URL": "http://a.builds.test", "TCAB_ARTIFACTS_PUBLIC_URL": dead_url}

        assert ask(f"builds.test:{right}").startswith("ok")
        assert "another registered domain" in ask(f"builds.test:{right}", **near)
        assert "Have the proxy send" in ask(f"builds.test:{wrong}", status=1)
    assert "did not answer" in ask(dead_url.replace("http://127.0.0.1", "builds.test"))
    assert "Add a DNS record for *.other.test" in ask("other.test", status=1)


def test_stuck_removals_are_named(doctor, factory, database_url):
    assert doctor(TCAB_BACKEND_DATABASE_URL=database_url)["removals"] == "ok: none is stuck"
    factory.mark_surface("refused", "repository", "removing", stuck=True, error="GitHub said 401.")
    factory.mark_surface("old", "build", "removing", changed_at=now() - timedelta(hours=1))
    factory.mark_surface("fresh", "build", "removing")

    found = doctor(TCAB_BACKEND_DATABASE_URL=database_url)["removals"]

    assert found.splitlines()[:3] == [
        "warning: Stuck, and maybe still public: 2 removals.",
        "old, build: No worker has finished a try.",
        "refused, repository: GitHub said 401.",
    ]


def test_removals_are_not_checked_before_the_migration(doctor, tmp_path):
    url = f"sqlite:///{tmp_path}/old.sqlite3"
    with closing(Database(url)) as db:
        migrate(db, "0002")

    assert doctor(TCAB_BACKEND_DATABASE_URL=url)["removals"].startswith("ok: not checked")
