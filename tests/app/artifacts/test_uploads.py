import gzip
import http.client
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from app.artifacts.service import ArtifactService
from models.common import limits
from models.formats.git_index import write_index
from models.stores.trees import Tree, tree_objects
from models.tables.runs import RunTree
from tests.support.archives import file, link, tar
from tests.support.released import store_as_first_version
from tests.support.runs import make_tar

INDEX = "implementation/dist/index.html"


def code(answer):
    return answer.status_code, answer.json()["errors"][0]["extensions"]["code"]


def holds_only_the_tree_of(factory, run_id):
    stored = {found.key for found in factory.cabinet.artifacts.list("")}
    return stored == set(tree_objects(factory.row(RunTree, run_id).key))


def begin_upload(service, run_id, headers):
    connection = http.client.HTTPConnection("127.0.0.1", service.base_url.port, timeout=30)
    connection.request("POST", f"/runs/{run_id}/artifacts", headers=headers)
    return connection


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_an_upload_is_playable_and_reports_what_it_dropped(service, factory):
    run_id = factory.report(files=None)
    archive = gzip.compress(tar(file(INDEX, b"game"), link("implementation/lib", "../../lib")))

    answer = service.upload(run_id, iter([archive[:1], archive[1:]]))

    assert answer.status_code == 201
    assert answer.json() == {
        "digest": factory.row(RunTree, run_id).digest,
        "fileCount": 1,
        "size": 4,
        "dropped": [
            {
                "path": "implementation/lib",
                "reason": "symbolic link that leads out of implementation/",
            }
        ],
        "notes": [],
    }
    assert service.get(service.build_url(run_id)).text == "game"


def test_trees_are_kept_and_served_in_s3(service, listener, factory, s3_server):
    bucket = s3_server.open_bucket(s3_server.create_bucket())
    listener.app = ArtifactService(replace(factory.cabinet, artifacts=bucket))
    run_id, data = factory.report(files=None), os.urandom(700_000)

    service.upload(run_id, make_tar({INDEX: "game", "implementation/dist/big.bin": data}))

    part = service.get(service.build_url(run_id) + "big.bin", headers={"Range": "bytes=5-"})
    assert part.content == data[5:]
    assert data in gzip.decompress(service.get(f"/runs/{run_id}/archive.tar.gz").content)
    assert len(list(bucket.list(""))) == 2


def test_a_refusal_comes_before_the_body_is_sent(service, factory):
    run_id = factory.report(files=None)
    driver = service.bearer("driver")

    def status(run_id, headers, size=1000):
        with closing(begin_upload(service, run_id, headers | {"Content-Length": size})) as upload:
            return upload.getresponse().status

    assert status(run_id, {}) == 401
    assert status(run_id, {"Authorization": "Bearer unknown"}) == 401
    assert status(run_id, service.bearer("reviewer")) == 403
    assert status("unreported", driver) == 404
    assert status(run_id, driver, limits.UPLOAD_BYTES + 1) == 413


def test_a_broken_upload_leaves_the_earlier_tree_whole(service, factory, monkeypatch):
    run_id = factory.report(files={INDEX: "earlier"})
    later = make_tar({INDEX: "later", "padding": bytes(3 * limits.MIB)})
    escaping = tar(file("../outside"), file("padding", bytes(3 * limits.MIB)))

    assert code(service.upload(run_id, escaping)) == (400, "INVALID_INPUT")
    assert code(service.upload(run_id, later[:1024])) == (400, "INVALID_INPUT")
    monkeypatch.setattr(limits, "UPLOAD_BYTES", limits.MIB)
    assert code(service.upload(run_id, iter([later]))) == (413, "TOO_LARGE")

    assert service.get(service.build_url(run_id)).text == "earlier"
    assert holds_only_the_tree_of(factory, run_id)


def test_an_upload_that_falls_silent_is_given_up(service, factory, monkeypatch):
    monkeypatch.setattr("app.artifacts.run_files.SILENCE_SECONDS", 0.05)
    run_id, archive = factory.report(files=None), make_tar({INDEX: "game"})
    headers = service.bearer("driver") | {"Content-Length": len(archive) + 1}

    with closing(begin_upload(service, run_id, headers)) as upload:
        upload.send(archive)
        assert upload.getresponse().status == 400

    assert not factory.run(run_id).has_tree


def test_of_simultaneous_uploads_one_tree_remains(service, factory):
    run_id = factory.report(files=None)
    factory.token("driver")

    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda text: service.upload(run_id, make_tar({INDEX: text})), "aabbcc")

    assert [answer.status_code for answer in answers] == [201] * 6
    assert service.get(service.build_url(run_id)).text in ("a", "b", "c")
    assert holds_only_the_tree_of(factory, run_id)


def test_a_reviewed_run_takes_only_the_same_files(service, factory):
    run_id = factory.report(files={INDEX: "reviewed"})
    factory.review(run_id)

    assert code(service.upload(run_id, make_tar({INDEX: "other"}))) == (409, "CONFLICT")
    assert service.upload(run_id, make_tar({f"./{INDEX}": "reviewed"})).status_code == 201
    assert holds_only_the_tree_of(factory, run_id)


def test_a_failing_store_gives_an_id_and_no_internals(service, factory, settings):
    run_id = factory.report(files=None)
    settings.artifacts_dir.parent.mkdir(exist_ok=True)
    settings.artifacts_dir.write_text("not a folder")

    answer = service.upload(run_id, make_tar({INDEX: "game"}))

    [error] = answer.json()["errors"]
    assert answer.status_code == 503
    assert error["extensions"]["id"] in error["message"]
    assert str(settings.artifacts_dir) not in answer.text


@pytest.mark.parametrize(
    ("name", "status", "served"),
    [("driver", 201, "later"), ("operator", 201, "later"), ("driver-2", 403, "earlier")],
)
def test_only_its_reporter_or_an_operator_uploads_to_a_run(service, factory, name, status, served):
    run_id = factory.report(files={INDEX: "earlier"})
    url, archive = service.links.upload(run_id), make_tar({INDEX: "later"})

    answer = service.post(url, content=archive, headers=service.bearer(name))

    assert (answer.status_code, service.get(service.build_url(run_id)).text) == (status, served)


def test_a_tree_with_no_source_is_refused_unless_the_run_is_a_statistic(service, factory):
    run_id, hung = factory.report(files={INDEX: "earlier"}), factory.report(state="hung")
    hollow = make_tar({"events.jsonl": "", "implementation/.DS_Store": "", "src/a.js": ""})

    assert code(service.upload(run_id, hollow)) == (422, "ARTIFACTS_MISSING")
    assert service.get(service.build_url(run_id)).text == "earlier"
    assert service.upload(hung, hollow).status_code == 201


def test_the_driver_is_told_of_unreadable_events_and_a_missing_build(service, factory):
    files = {"implementation/a.js": "", "events.jsonl": "Killed\n"}

    events, build = service.upload(factory.report(files=None), make_tar(files)).json()["notes"]

    assert events == "events.jsonl: line 1 cannot be read, since the text is not valid JSON."
    assert "no build to play" in build


def test_links_and_tracked_files_can_be_added_until_a_review_and_come_back_in_the_download(
    service, factory
):
    run_id, files = factory.report(files={INDEX: "game"}), [file(INDEX, b"game")]
    index = file("implementation/.git/index", write_index(["dist/index.html"]))

    def listing():
        return Tree.open(factory.cabinet.artifacts, factory.row(RunTree, run_id).key).listing

    service.upload(run_id, tar(*files, index, link("implementation/a/home", "../dist")))
    factory.review(run_id)
    download = service.get(f"/runs/{run_id}/tree.tar", headers=service.bearer("operator"))

    assert service.upload(run_id, download.content).json()["notes"] == []
    assert "keeps its earlier upload" in service.upload(run_id, tar(*files)).json()["notes"][0]
    assert (listing().tracked, list(listing().links)) == ({INDEX}, ["implementation/a/home"])
    assert holds_only_the_tree_of(factory, run_id)


def test_a_reviewed_run_still_takes_the_tar_that_the_first_version_took(service, factory):
    run_id, files = factory.report(), {INDEX: b"game", "implementation/.DS_Store": b""}
    store_as_first_version(factory, run_id, files)
    factory.review(run_id)
    members = [file(*item) for item in files.items()]

    answer = service.upload(run_id, tar(*members, link("implementation/dist/a", "index.html")))

    assert (answer.status_code, answer.json()["digest"]) == (
        201,
        factory.row(RunTree, run_id).digest,
    )
    assert code(service.upload(run_id, make_tar({INDEX: "other"}))) == (409, "CONFLICT")
