import pytest

from models.common.refusals import InvalidInput
from models.config.links import Links
from models.config.settings import check_server_settings, check_worker_settings, load_settings

CLUSTER = {
    "TCAB_BACKEND_DATABASE_URL": "postgresql://db/cabinet",
    "TCAB_REDIS_URL": "redis://queue",
    "TCAB_ARTIFACTS_ROOT": "/shared",
    "TCAB_GITHUB_ORG": "org",
    "TCAB_PAGES_PROJECT": "runs",
    "TCAB_R2_BUCKET": "public",
    "TCAB_R2_ACCOUNT_ID": "account",
    "TCAB_R2_ACCESS_KEY_ID": "id",
    "TCAB_R2_SECRET_ACCESS_KEY": "secret",
}


@pytest.fixture
def faults(monkeypatch):
    def find(check, environment):
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            try:
                check(load_settings())
            except InvalidInput as refusal:
                return " ".join(refusal.details)
        return ""

    return find


def test_a_stray_token_names_no_outside_host(faults, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "anything")

    assert faults(check_server_settings, {}) == ""
    assert not load_settings().uses_outside_hosts


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({"TCAB_GITHUB_ORG": "org"}, "TCAB_PAGES_PROJECT, TCAB_R2_BUCKET"),
        ({"TCAB_REDIS_URL": "redis://queue"}, "TCAB_BACKEND_DATABASE_URL"),
        ({"TCAB_BACKEND_BIND": "0.0.0.0:8787"}, "TCAB_READS"),
        ({"TCAB_ARTIFACTS_BIND": "[::]:8790"}, "TCAB_READS"),
        ({"TCAB_PUBLIC_URL": "https://cabinet.example"}, "TCAB_READS"),
        ({"TCAB_BACKEND_BIND": "8787"}, "TCAB_BACKEND_BIND: expected HOST:PORT"),
        ({"TCAB_READS": "yes"}, "TCAB_READS"),
        ({"TCAB_BACKEND_DATABASE_URL": "mysql://db"}, "TCAB_BACKEND_DATABASE_URL"),
        ({**CLUSTER, "TCAB_ARTIFACTS_BUCKET": "public"}, "cannot be TCAB_R2_BUCKET"),
    ],
)
def test_half_a_configuration_stops_the_server_with_the_names(faults, environment, named):
    assert named in faults(check_server_settings, environment)


def test_release_credentials_are_needed_by_workers_alone(faults):
    assert faults(check_server_settings, CLUSTER) == ""
    assert "GH_TOKEN, CLOUDFLARE_API_TOKEN" in faults(check_worker_settings, CLUSTER)
    assert "TCAB_REDIS_URL" in faults(check_worker_settings, {})


def test_embedded_links_follow_the_address():
    links = Links.from_settings(load_settings(artifacts_bind="127.0.0.1:9000"))

    assert links.public("source:name") == "http://127.0.0.1:9000/public/source/name.git"
    assert links.public("build:label") == "http://label.localhost:9000/"
    assert links.public("https://outside.example/") == "https://outside.example/"
