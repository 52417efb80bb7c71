"""After any history of operations and faults, what is public is what the API says.

For a longer search, set MODEL_SEED and MODEL_EXAMPLES.
"""

import math
import os
import shutil
import sys
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from models.common.enums import PublicationStatus
from models.common.refusals import ApiRefusal
from models.snapshot.reader import Snapshot
from models.tables.publishing import Reconciliation
from tests.support.simulation import Simulation

RUN_IDS = ("one", "two")
RUNS = st.sampled_from(RUN_IDS)
HOSTED = ("REPOSITORY", "BUILD")
# How long the workers get before the next step. None is no turn at all.
TURNS = st.sampled_from([3, 3, 20, None])
FAULTS = st.tuples(
    st.sampled_from(
        [
            *(("github", each) for each in ("*", "update", "create", "receive")),
            *(("cloudflare", each) for each in ("*", "delete", "get", "list")),
        ]
    ),
    st.sampled_from([500, 401, 403, 422, 429]),
    st.sampled_from([math.inf, 1]),
    st.booleans(),
)
LIVE = ("QUEUED", "RUNNING")


class Publishing(RuleBasedStateMachine):
    def __init__(self, folder, template, seen):
        super().__init__()
        self.world, self.seen = Simulation(folder, template=template), seen
        self.backup = None
        self.redacted = set()
        self.taken_down = set()
        self.kept_down = set()
        # After a restore, the runs that are at a host and that no surviving snapshot shows.
        # Nothing can know of them until the hosts have been compared.
        self.unknowable, self.comparisons = set(), 0

    def teardown(self):
        with self.world:
            if self.backup and not sys.exception():
                self.hosts_recover()
        shutil.rmtree(self.world.folder)

    @initialize(knows_second=st.booleans())
    def start(self, knows_second):
        """One run is published before the first backup, and one after it."""
        self.world.start()
        self.publish(RUN_IDS[0], 3)
        if knows_second:
            self.world.report(RUN_IDS[1])
        self.back_up()
        self.publish(RUN_IDS[1], 3)
        self.world.after_job = self.nothing_called_private_is_reachable

    def act(self, action, run_id, turn):
        """Return whether the API took the request."""
        try:
            self.world.do(action, run_id)
        except ApiRefusal as refusal:
            if refusal.code not in ("CONFLICT", "NOT_FOUND", "ARTIFACTS_MISSING"):
                raise
            return False
        self.seen[action] += 1
        if action == "publish":
            self.kept_down -= {(run_id, kind) for kind in HOSTED}
        self.nothing_called_private_is_reachable()
        if turn:
            self.world.work(seconds=turn)
        return True

    @rule(run_id=RUNS, turn=TURNS)
    def publish(self, run_id, turn):
        if self.world.state(run_id) is None:
            self.world.report(run_id)
            self.comparisons = self.count_comparisons()
        self.act("publish", run_id, turn)

    @rule(run_id=RUNS, turn=TURNS)
    def withdraw(self, run_id, turn):
        self.act("withdraw" if self.world.state(run_id) else "withdraw untracked", run_id, turn)

    @rule(run_id=RUNS)
    def withdraw_during_an_upload(self, run_id):
        self.world.during_upload = lambda: self.act("withdraw", run_id, None)
        self.world.clock.advance(days=20)
        self.note_expiry()
        self.publish(run_id, 3)
        self.world.during_upload = lambda: None

    @rule(run_id=RUNS, prune=st.booleans())
    def dismiss(self, run_id, prune):
        if self.act("dismiss", run_id, None):
            assert not self.act("publish", run_id, None)
            assert self.act("prune" if prune else "undismiss", run_id, None)

    @rule(run_id=RUNS, turn=TURNS)
    def redact(self, run_id, turn):
        if self.act("redact", run_id, turn):
            self.redacted.add(run_id)

    @rule()
    def back_up(self):
        made_at = self.world.clock.now()
        self.backup = self.world.back_up(), made_at, set(self.redacted)

    @rule(turn=TURNS)
    def restore(self, turn):
        world = self.world
        folder, made_at, redacted = self.backup
        shown = world.snapshot_runs()
        is_newer = shown and Snapshot(world.cabinet.public.stream).index.generated_at > made_at
        self.unknowable = {e for e in RUN_IDS if world.reachable(e) and e not in shown}
        world.restore(folder)
        self.seen["restore"] += 1
        self.redacted, self.kept_down = set(redacted), set()
        self.comparisons = self.count_comparisons()
        for run_id in RUN_IDS:
            # What was withdrawn since, and is still published in the backup, is found missing.
            self.taken_down |= {(run_id, k) for k in HOSTED if k not in world.reachable(run_id)}
            if is_newer and run_id not in shown and (state := world.state(run_id)):
                assert state["visibility"] not in ("PUBLIC", "PUBLISHING")
        if turn:
            world.work(seconds=turn)

    @rule(fault=FAULTS, action=st.sampled_from(["withdraw", "publish", "redact"]), run_id=RUNS)
    def host_fails_during(self, fault, action, run_id):
        (host, operation), status, times, after = fault
        getattr(self.world, host).fail(operation, status, times=times, after=after)
        self.seen["fault"] += 1
        getattr(self, action)(run_id, 3)

    @rule()
    def deleted_deployments_linger(self):
        # Those that were seen dead stay so.
        self.world.cloudflare.forget_deleted()
        self.world.cloudflare.lingers = True

    @precondition(lambda self: not self.world.cloudflare.lingers)
    @rule(run_id=RUNS, kind=st.sampled_from(HOSTED))
    def somebody_takes_it_down(self, run_id, kind):
        self.world.take_down(run_id, kind)
        self.taken_down.add((run_id, kind))
        state = self.world.state(run_id)
        if not (state and state["published"]) or state["publication"]["status"] in LIVE:
            return
        if "RESTORING" not in {each["state"] for each in state["surfaces"]}:
            self.kept_down.add((run_id, kind))
            self.seen["take down"] += 1

    @rule(days=st.sampled_from([1, 21, 35]))
    def time_passes(self, days):
        self.world.clock.advance(days=days)
        self.note_expiry()
        self.world.work()

    @rule()
    def reconcile(self):
        self.kept_down.clear()
        self.world.reconcile()

    @rule()
    def hosts_recover(self):
        world = self.world
        world.github.heal()
        world.cloudflare.heal()
        world.cloudflare.lingers = False
        self.time_passes(1)
        self.time_passes(1)
        self.seen["recovery"] += 1
        for run_id in RUN_IDS:
            self.check_settled(run_id)

    def check_settled(self, run_id):
        world = self.world
        state, reachable = world.state(run_id), world.reachable(run_id)
        if state is None:
            listed = {(kind, how) for key, kind, how, _ in world.worklist() if key == run_id}
            assert listed == {(kind, "UNTRACKED") for kind in reachable}
            return
        states = {each["kind"]: each["state"] for each in state["surfaces"]}
        assert state["visibility"] not in ("PUBLISHING", "REMOVING")
        assert reachable == {k for k, how in states.items() if how in ("PUBLIC", "UNTRACKED")}
        assert ("SNAPSHOT" in reachable) == (state["visibility"] == "PUBLIC")
        if state["visibility"] != "PUBLIC":
            return
        assert {(run_id, kind) for kind in HOSTED if kind not in reachable} <= self.taken_down
        link = state["playableBuild"]
        assert world.snapshot_runs()[run_id].links.playable_build == link
        assert {each.homepage for each in world.public_repositories(run_id)} <= {link}
        assert bool(world.cloudflare.files_at(link)) == ("BUILD" in reachable)
        if run_id in self.redacted and state["publication"]["status"] != "FAILED":
            assert world.showing_secret(run_id) == set()

    def note_expiry(self):
        """A deletion that nobody saw before the build was due to expire looks like its expiry."""
        self.world.cloudflare.expire(keep=0)
        missing = {(key, kind) for key, kind, how, _ in self.world.worklist() if how == "MISSING"}
        self.kept_down = {each for each in self.kept_down if each in missing or "BUILD" not in each}

    def count_comparisons(self):
        done = self.world.factory.rows(Reconciliation)
        return sum(each.status is PublicationStatus.SUCCEEDED for each in done)

    @invariant()
    def nothing_called_private_is_reachable(self):
        if self.unknowable and self.count_comparisons() > self.comparisons:
            self.unknowable = set()
        for run_id in RUN_IDS:
            if (state := self.world.state(run_id)) and run_id not in self.unknowable:
                self.seen[state["visibility"]] += 1
                assert state["withdrawn"] == (state["visibility"] == "WITHDRAWN")
                if state["visibility"] in ("PRIVATE", "WITHDRAWN"):
                    assert self.world.reachable(run_id) == set(), state

    @invariant()
    def what_somebody_took_down_stays_down(self):
        assert not [key for key, kind in self.kept_down if kind in self.world.reachable(key)]


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_any_history_leaves_public_what_the_api_says(tmp_path, sqlite_template):
    seen, numbers = Counter(), count()
    options = settings(
        max_examples=int(os.environ.get("MODEL_EXAMPLES", "6")),
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    @seed(int(os.environ.get("MODEL_SEED", "1")))
    def machine():
        (folder := tmp_path / str(next(numbers))).mkdir()
        return Publishing(folder, sqlite_template, seen)

    run_state_machine_as_test(machine, settings=options)

    print(dict(seen))
    assert {"withdraw", "recovery", "REMOVING", "WITHDRAWN"} <= set(seen)
