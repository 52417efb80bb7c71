"""What can be known of the containers without running one."""

import re

import httpx
import pytest
import yaml

from models.config.settings import (
    check_server_settings,
    check_worker_settings,
    list_variables,
    load_settings,
)
from tests.support.deploy_files import DEPLOY, PROJECT, read_variables
from tests.support.services.programs import WRANGLER_PACKAGE

KUBERNETES = DEPLOY / "kubernetes"
KUSTOMIZATION = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_bytes())
DOCKERFILE = (DEPLOY / "Dockerfile").read_text(encoding="utf-8")
IMAGE = dict(re.findall(r"(TCAB_\w+)=(\S+)", DOCKERFILE))


def filled_in(path):
    """As an operator would leave the file."""
    return {name: value or name.lower() for name, value in read_variables(path).items()}


def read_pods():
    files = (KUBERNETES / name for name in KUSTOMIZATION["resources"])
    documents = (document for file in files for document in yaml.safe_load_all(file.read_bytes()))
    return {
        document["metadata"]["name"]: document["spec"]["template"]["spec"]
        for document in documents
        if document["kind"] in ("Deployment", "StatefulSet")
    }


def describe_pod(name):
    [container] = read_pods()[name]["containers"]
    files = {each["name"]: each["envs"][0] for each in KUSTOMIZATION["configMapGenerator"]}
    files |= {e["name"]: e["envs"][0] + ".example" for e in KUSTOMIZATION["secretGenerator"]}
    variables = {}
    for source in container["envFrom"]:
        [reference] = source.values()
        variables |= filled_in(KUBERNETES / files[reference["name"]])
    return container["args"], variables


def describe_service(name):
    given = filled_in(DEPLOY / "env.example")
    text = (DEPLOY / "compose.yaml").read_text(encoding="utf-8")
    compose = yaml.safe_load(re.sub(r"\$\{(\w+):[?-]\}", lambda use: given[use[1]], text))
    return compose["services"][name]["command"], compose["services"][name]["environment"]


@pytest.mark.parametrize(
    ("describe", "name"),
    [
        *((describe_pod, name) for name in read_pods()),
        *((describe_service, name) for name in ("api", "worker")),
    ],
)
def test_each_process_would_start_and_only_workers_can_release(describe, name, monkeypatch):
    [command], variables = describe(name)
    for variable, value in (IMAGE | variables).items():
        assert variable in list_variables() or variable.startswith("CATALOG_")
        monkeypatch.setenv(variable, value)

    settings = load_settings()

    {"serve": check_server_settings, "worker": check_worker_settings}[command](settings)
    tokens = [settings.github_token, settings.cloudflare_api_token]
    assert list(map(bool, tokens)) == [command == "worker"] * 2


def test_one_pod_has_the_checkout_and_the_reingest_script_enters_it():
    script = (PROJECT / "scripts/reingest-cluster.sh").read_text(encoding="utf-8")

    [(pod, container)] = [
        (name, container["name"])
        for name, spec in read_pods().items()
        for container in spec["containers"]
        for mount in container["volumeMounts"]
        if IMAGE["TCAB_BACKEND_CHECKOUT"].startswith(mount["mountPath"])
    ]

    assert f"statefulset/{pod} -c {container} " in script
    assert f"--namespace {KUSTOMIZATION['namespace']} " in script


@pytest.mark.parametrize("database", ["sqlite"])
def test_every_http_probe_is_answered(api):
    paths = {
        probe["httpGet"]["path"]
        for spec in read_pods().values()
        for name, probe in spec["containers"][0].items()
        if name.endswith("Probe") and "httpGet" in probe
    }

    assert {api.http.get(path).status_code for path in paths} == {200}


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize(("path", "status"), [("/metrics", 404), ("/readyz", 200)])
def test_the_ingress_names_its_class_and_hides_only_the_metrics(served, path, status):
    ingress = yaml.safe_load((KUBERNETES / "ingress.yaml").read_bytes())["spec"]
    binds = {"api": served.settings.backend_bind, "artifacts": served.settings.artifacts_bind}
    console = ingress["rules"][0]
    matches = [each for each in console["http"]["paths"] if path.startswith(each["path"])]
    port = max(matches, key=lambda each: len(each["path"]))["backend"]["service"]["port"]["name"]

    answer = httpx.get(binds[port].url + path, headers={"Host": console["host"]})

    assert answer.status_code == status
    assert ingress["ingressClassName"]


def test_the_image_has_the_wrangler_that_is_tested_and_its_sources_exist():
    rules = (PROJECT / ".dockerignore").read_text(encoding="utf-8").splitlines()
    admitted = [rule.removeprefix("!") for rule in rules if rule.startswith("!")]

    assert WRANGLER_PACKAGE in DOCKERFILE
    assert [path for path in admitted if not (PROJECT / path).exists()] == []
