"""From the installed command to the API and the snapshot, with real wrangler and a real S3."""

import json
import os

import pytest

from models.formats.lockfile import LOCKFILE
from tests.support.processes import Tcab
from tests.support.snapshots import sync_snapshot

INGEST = "mutation { ingestCatalog { problems } }"
VARIANTS = """query ($slug: String!) { testCase(slug: $slug) {
  versions { variants { slug referenceBuild referenceSheet { frames } } }
} }"""
OTHERS = '{\n    "prod": {"zenith": {"v9":   {"base": "https://zenith.example"}}}\n}\n'


@pytest.fixture
def variables(s3_server, cloudflare, wrangler):
    return cloudflare.environment | {
        "TCAB_ENV": "prod",
        "TCAB_R2_BUCKET": s3_server.create_bucket(),
        "TCAB_R2_ENDPOINT": s3_server.endpoint,
        "TCAB_R2_ACCESS_KEY_ID": s3_server.access_key_id,
        "TCAB_R2_SECRET_ACCESS_KEY": s3_server.secret_access_key,
        "TCAB_GITHUB_ORG": "sample-org",
        "TCAB_GITHUB_API_URL": cloudflare.url,
        "GH_TOKEN": "unused",
        "PATH": f"{wrangler.parent}{os.pathsep}{os.environ['PATH']}",
    }


@pytest.fixture
def overrides(variables, monkeypatch):
    """Makes `cabinet` a prod backend."""
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return {}


@pytest.fixture
def command(tmp_path, checkout, variables):
    """Run `tcab publish-reference` with prod's settings."""
    tcab = Tcab(tmp_path / "shell", TCAB_BACKEND_CHECKOUT=checkout, **variables)
    return lambda line: tcab.run("publish-reference", *line.split(), status=None)


@pytest.fixture
def shown(api_as, cabinet):
    """Ingest, and return a field of the first variant as GraphQL, REST and the snapshot give it."""

    def shown(slug, version, field):
        api = api_as()
        assert api.one(INGEST) == {"problems": []}
        [entry] = [entry for entry in sync_snapshot(cabinet).cases() if entry.slug == slug]
        documents = [
            api.one(VARIANTS, slug=slug)["versions"][0],
            api.http.get(f"/test-cases/{slug}/versions/{version}").json(),
            json.loads(cabinet.public.read(entry.document.key)),
        ]
        return [document["variants"][0][field] for document in documents]

    return shown


def test_site_reaches_a_prod_backend_from_prod_alone(
    checkout, write_site, command, cloudflare, shown
):
    write_site()
    (checkout / LOCKFILE).write_text(OTHERS)

    assert command("--env staging orbit --variant base").returncode == 0
    assert shown("orbit", "v1.2.0", "referenceBuild") == [None] * 3

    result = command("--env prod orbit v1.2.0 --variant base")

    staging, prod = cloudflare.of_branch("orbit-v1-2-0-base")
    assert staging.project == "test-cabinet-references-staging"
    assert prod.project == "test-cabinet-references"
    assert prod.files == {"index.html": b"base v1.2.0\ninstalled\n"}
    assert result.stdout == f"orbit v1.2.0 base: {prod.url}\n"
    assert shown("orbit", "v1.2.0", "referenceBuild") == [prod.url] * 3
    lockfile = (checkout / LOCKFILE).read_text()
    assert json.loads(lockfile)["staging"] == {"orbit": {"v1.2.0": {"base": staging.url}}}
    assert '"zenith": {"v9":   {"base": "https://zenith.example"}}' in lockfile


def test_failed_variant_does_not_stop_one_whose_alias_is_cut_short(
    checkout, write_site, command, cloudflare
):
    write_site(base="exit 9")

    result = command("--env prod moons --json")

    [deployment] = cloudflare.deployments.values()
    assert deployment.branch == "orbit-v1-2-0-two-player-split-screen"
    assert deployment.branch not in deployment.alias
    assert result.returncode == 1
    assert "orbit v1.2.0 base failed" in result.stderr
    assert [row["url"] for row in json.loads(result.stdout)] == [None, deployment.url]
    assert json.loads((checkout / LOCKFILE).read_text()) == {
        "prod": {"orbit": {"v1.2.0": {"two-player-split-screen": deployment.url}}}
    }


def test_sheet_reaches_the_api_and_the_snapshot_through_its_own_bucket(
    write_sheet, command, publish, cabinet, shown
):
    write_sheet("dot 0; dot 1; dot 2", frames=(0, 1, 2))

    assert "configured for prod, not staging" in publish("spark", "staging").error
    assert list(cabinet.public.list("media/")) == []

    assert command("--env prod spark").stdout == "spark v1.0.0 base: uploaded frames 0, 1, 2\n"
    sheets = shown("spark", "v1.0.0", "referenceSheet")
    assert [sheet["frames"] for sheet in sheets] == [[0, 1, 2]] * 3

    write_sheet("dot 1", frames=(1,))
    publish("spark", "prod")

    sheets = shown("spark", "v1.0.0", "referenceSheet")
    assert [sheet["frames"] for sheet in sheets] == [[1]] * 3
    assert [stored.key for stored in cabinet.public.list("media/references/")] == [
        "media/references/spark/v1.0.0/base/frames/1.actions.json",
        "media/references/spark/v1.0.0/base/frames/1.png",
    ]


def test_environment_must_be_named(write_site, command, cloudflare):
    write_site()

    result = command("orbit")

    assert result.returncode == 2
    assert "--env" in result.stderr
    assert cloudflare.deployments == {}
