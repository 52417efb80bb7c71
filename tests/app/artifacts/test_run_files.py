import io
import os
import re
import tarfile
from datetime import datetime, timedelta

import pytest

from models.tables.runs import RunReport

FILES = {
    "events.jsonl": b'{"type": "start"}\n',
    "implementation/.tcab/validation/serve__shot.png": b"output",
    "implementation/art/final.png": b"frame",
    "implementation/big 模型.bin": os.urandom(600_000),
    "implementation/shots/one.svg": b"<svg/>",
    "raw.jsonl": b"raw",
}
VALIDATION = {
    "proofs": [{"id": "title", "kind": "image", "dest": "shots/one.svg", "present": True}],
    "asset": {"frames": [{"index": 0, "regeneratedImage": "art/final.png"}]},
}


@pytest.fixture
def run_id(factory):
    return factory.report(files=FILES, validation=VALIDATION)


def unpacked(answer, mode):
    with tarfile.open(fileobj=io.BytesIO(answer.content), mode=mode) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def test_media_and_logs_are_found_by_name_and_sent_inert(service, run_id, subtests):
    expected = {
        "proof/title.svg": b"<svg/>",
        "validation/serve__shot.png": b"output",
        "asset/regenerated.png": b"frame",
        "events.jsonl": FILES["events.jsonl"],
        "raw.jsonl": b"raw",
    }

    answers = {path: service.get(service.file_url(run_id, path)) for path in expected}

    assert {path: answer.content for path, answer in answers.items()} == expected
    assert answers["proof/title.svg"].headers["content-type"] == "image/svg+xml"
    for path, answer in answers.items():
        with subtests.test(path):
            assert answer.headers["content-security-policy"] == "sandbox"
            assert answer.headers["x-content-type-options"] == "nosniff"


def test_what_a_run_lacks_is_not_found(service, factory, run_id):
    paths = [
        f"{run_id}/proof/other.png",
        f"{run_id}/implementation/art/final.png",
        f"{factory.report(files=None)}/events.jsonl",
        "unreported/events.jsonl",
        "nul%00/events.jsonl",
    ]

    errors = [service.get(f"/runs/{path}").json()["errors"][0] for path in paths]

    assert [error["extensions"]["code"] for error in errors] == ["NOT_FOUND"] * len(paths)


def test_the_archive_holds_the_tree_under_the_runs_id(service, run_id):
    answer = service.get(f"/runs/{run_id}/archive.tar.gz")

    assert unpacked(answer, "r:gz") == {f"{run_id}/{path}": data for path, data in FILES.items()}
    assert answer.headers["content-disposition"] == f'attachment; filename="{run_id}.tar.gz"'


def test_an_operator_gets_a_tar_that_uploads_as_the_same_tree(service, factory, run_id):
    url = f"/runs/{run_id}/tree.tar"
    factory.review(run_id)

    answer = service.get(url, headers=service.bearer("operator"))

    assert unpacked(answer, "r:") == FILES
    assert service.upload(run_id, answer.content).status_code == 201
    assert service.get(url).status_code == 401
    assert service.get(url, headers=service.bearer("reviewer")).status_code == 403


def test_only_the_console_may_read_from_another_origin(service, run_id):
    def allowed(origin):
        answer = service.get(f"/runs/{run_id}/raw.jsonl", headers={"Origin": origin})
        return answer.headers.get("access-control-allow-origin") == origin

    assert allowed("http://127.0.0.1:8787")
    assert allowed("http://localhost:8787")
    assert not allowed(service.build_url(run_id).rstrip("/"))
    assert not allowed("null")


def test_open_reads_are_refused_under_a_foreign_host_name(service, run_id):
    def status(host, path=f"/runs/{run_id}/raw.jsonl"):
        return service.get(path, headers={"Host": host}).status_code

    assert [status(host) for host in ("localhost:1", "[::1]:1", "[::1]")] == [200] * 3
    assert [status(host) for host in ("other.example", "odd{.example")] == [403] * 2
    assert status("other.example", "/healthz") == 200


@pytest.mark.parametrize("more_settings", [{"reads": "accounts"}])
@pytest.mark.parametrize("path", ["raw.jsonl", "events.jsonl", "archive.tar.gz", "proof/title.svg"])
def test_closed_reads_need_a_token_or_the_runs_own_key(service, factory, run_id, path, subtests):
    key_of_another = service.file_url(factory.report(), "raw.jsonl").partition("?")[2]

    url = f"/runs/{run_id}/{path}"
    assert service.get(service.file_url(run_id, path)).status_code == 200
    assert service.get(url, headers=service.bearer("reviewer")).status_code == 200
    for query in ("", "key=", "key=é", key_of_another):
        with subtests.test(query=query):
            assert service.get(f"{url}?{query}").status_code == 401
    assert service.get("/runs/unreported/raw.jsonl").status_code == 401


@pytest.mark.parametrize("more_settings", [{"reads": "accounts"}])
@pytest.mark.parametrize("made_at", ["00:00:00", "05:59:59"])
@pytest.mark.parametrize(("hours", "status"), [(12, 200), (18, 401)])
def test_a_key_lasts_12_to_18_hours(service, run_id, monkeypatch, made_at, hours, status):
    start = datetime.fromisoformat(f"2026-07-01T{made_at}Z")
    monkeypatch.setattr("models.rules.access.now", lambda: start)
    url = service.file_url(run_id, "raw.jsonl")

    monkeypatch.setattr("models.rules.access.now", lambda: start + timedelta(hours=hours))

    assert service.get(url).status_code == status


@pytest.mark.parametrize("more_settings", [{"reads": "accounts"}])
def test_a_key_cannot_be_prolonged_or_used_as_a_token(service, factory, run_id):
    url, _, key = service.file_url(run_id, "raw.jsonl").partition("?key=")
    prolonged = f"tcab_f{key[6:]}"
    signing_secret = factory.row(RunReport, run_id).access_key

    assert re.fullmatch("tcab_[0-9a-f]{40,}", key)
    assert "expired or is wrong" in service.get(url, params={"key": prolonged}).text
    assert service.get(url, params={"key": signing_secret}).status_code == 401
    assert service.get(url, headers={"Authorization": f"Bearer {key}"}).status_code == 401


@pytest.mark.parametrize("more_settings", [{"reads": "accounts"}])
@pytest.mark.parametrize("path", ["raw.jsonl", "events.jsonl", "archive.tar.gz", "proof/title.svg"])
def test_a_driver_reads_only_the_files_of_its_own_runs(service, run_id, path):
    def status(name):
        return service.get(f"/runs/{run_id}/{path}", headers=service.bearer(name)).status_code

    assert [status(name) for name in ("driver", "driver-2", "operator")] == [200, 404, 200]
