"""Reads what was released, as the public would."""

import json
import os
import secrets
import string
import subprocess
import uuid

import sqlalchemy as sa

from jobs.redaction.scrubber import POLICY_VERSION
from models.common.digests import listing_sha256, sha256
from models.config.links import EMBEDDED_BUILD, EMBEDDED_SOURCE
from models.formats.builds import find_build_root
from models.stores.trees import tree_objects
from models.tables.runs import Run, RunSecret, RunTree
from tests.support.workers import is_idle, running_workers, wait_until

_KEY_CHARACTERS = string.ascii_letters + string.digits


def make_key():
    return "sk-ant-api03-" + "".join(secrets.choice(_KEY_CHARACTERS) for _ in range(90))


def run_git(*arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *arguments], env=environment, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_folder(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith(".git/")}


def clone(repository, target):
    """Clone through git's own transport, checking every object, and return the files."""
    checked = ("-c", "transfer.fsckObjects=true")
    run_git(*checked, "clone", "--quiet", "--no-local", repository, target)
    return read_folder(target)


def repository_path(settings, run):
    return settings.public_dir / f"source/{run.source_repo.removeprefix(EMBEDDED_SOURCE)}.git"


def build_path(settings, run):
    return settings.public_dir / "builds" / run.playable_build.removeprefix(EMBEDDED_BUILD)


def queue_publish(factory, id=None, **fields):
    """Report a run, review it if it has to be, and ask to publish it. Returns both ids."""
    run_id = factory.report(id, **fields)
    if factory.run(run_id).wants_reviews:
        factory.review(run_id)
    return run_id, factory.request_publish(run_id)


def forget_secrets(factory):
    """Leave the cabinet as the release before it would have: under policy 0, with no secrets."""
    with factory.db.write() as session:
        session.exec(sa.delete(RunSecret))
        session.exec(sa.update(Run).values(policy_version=0))


def drain_restaging(factory):
    with running_workers(factory.cabinet):
        wait_until(lambda: all(run.policy_version == POLICY_VERSION for run in factory.rows(Run)))
        wait_until(lambda: is_idle(factory.db))


def git_index(folder, names, *options, init=()):
    """Return the index that real git writes for empty files of these names."""
    run_git("init", "--quiet", *init, folder)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    run_git("-C", folder, "add", "--force", ".")
    if options:
        run_git("-C", folder, "update-index", *options)
    return (folder / ".git/index").read_bytes()


def store_as_first_version(factory, run_id, files):
    """Give a run the tree that 0.1.0 kept of `files`: clutter and all, with no notes."""
    pack, entries = b"", {}
    for path, data in sorted(files.items()):
        entries[path] = [len(pack), len(data), sha256(data), False]
        pack += data
    with factory.db.write() as session:
        tree = session.get_one(RunTree, run_id)
        tree.key, tree.notes, tree.file_count = f"trees/{uuid.uuid4().hex}", None, len(files)
        tree.digest = listing_sha256({path: entry[2] for path, entry in entries.items()})
        tree.build_root = find_build_root(files)
    objects = pack, json.dumps({"files": entries}).encode()
    for key, data in zip(tree_objects(tree.key), objects, strict=True):
        factory.cabinet.artifacts.put(key, data, content_type="application/octet-stream")
