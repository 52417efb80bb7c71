"""The log of a real server, after failures of every kind that had a secret in hand."""

import json
import shutil
from contextlib import closing

import pytest

from tests.support.api import Client
from tests.support.capped_server import begin_post, read_answer
from tests.support.catalog import write_catalog, write_version
from tests.support.operations import PUBLISH, REPORT
from tests.support.processes import Tcab
from tests.support.released import make_key
from tests.support.runs import make_record, make_tar

pytestmark = pytest.mark.slow

FILES = '{ run(id: "a") { uploadUrl artifacts { archiveUrl events { events } } } }'


def test_no_line_holds_a_token_or_a_key_after_failures(tmp_path):
    key, own_key = make_key(), "own-" + make_key()[-30:]
    checkout = write_catalog(tmp_path / "checkout")
    write_version(checkout, "broken", f"name = {key}")
    tcab = Tcab(
        tmp_path, TCAB_BACKEND_CHECKOUT=checkout, TCAB_READS="accounts", OPENAI_API_KEY=own_key
    )
    token = tcab.create_account("operator")
    with tcab.serve() as server:
        api = Client(server.url, token)
        with closing(api.http):
            link = api.one('mutation { issueSignInLink(username: "operator") }')
            api.one(REPORT, record=make_record("a", state="timed_out", model=key, detail=own_key))
            upload = api.one(FILES)["uploadUrl"]
            tar = make_tar({f"implementation/{key}": own_key, "events.jsonl": json.dumps({key: 1})})
            api.http.post(upload, content=tar, headers=api.headers).raise_for_status()
            archive = api.one(FILES)["artifacts"]["archiveUrl"]

            api.refusal(f'{{ {token}(a: "{key}") }}')
            api.as_(key).refusal(FILES)
            api.http.get(link.replace("sign-in", "nowhere"))
            api.http.post("/sign-in", data={"secret": key})
            read_answer(begin_post(upload, 1024, key.encode().ljust(1024), token=token))
            begin_post(upload, len(tar), tar[:600], token=token).close()
            begin_post(f"{upload}?key={own_key}", "many", token=token).close()
            shutil.rmtree(tmp_path / "data/artifacts")
            failure = api.refusal(FILES)
            assert api.http.get(archive.replace("archive.tar.gz", "raw.jsonl")).is_error
            api.one(PUBLISH, id="a")
            server.wait_for('"kind": "publish"')
        assert server.stop() == 0

    log = server.stdout + server.stderr
    assert failure["id"] in log
    assert "catalog_problem" in log
    secrets = [token, key[:40], own_key, link.partition("=")[2], archive.partition("=")[2]]
    assert [secret for secret in secrets if secret in log] == []
