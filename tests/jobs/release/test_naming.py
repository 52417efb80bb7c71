import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.rules.publishing import Owner, describe_repository, repository_names

CABINET = "0" * 12
RUN_IDS = st.from_regex(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}", fullmatch=True).filter(
    lambda run_id: not run_id.endswith(".")
)


def test_name_is_case_harness_model_and_short_id():
    [name, *_] = repository_names("7C1E04AA99-52d0", "pong", "codex", "Acme/M 1.5:free")

    assert name == "tcab-pong-codex-acme-m-1-5-free-7c1e04aa"


@given(RUN_IDS, st.sampled_from(["模型", "m" * 200, "-/" * 100]) | st.text(max_size=256))
def test_names_and_description_are_valid_and_tell_runs_apart(run_id, model_id):
    names = repository_names(run_id, "pong", "codex", model_id)
    of_twin = repository_names(f"{run_id}-2", "pong", "codex", model_id)
    description = describe_repository(Owner(run_id, CABINET), model_id)

    assert all(re.fullmatch("tcab(-[a-z0-9]+)+", name) and len(name) <= 100 for name in names)
    assert set(names[1:]).isdisjoint(of_twin)
    assert len(description) <= 350
    assert description.isprintable()
    assert Owner(run_id, CABINET).owns(description)
    assert not Owner(f"{run_id}-2", CABINET).owns(description)
    assert not Owner(run_id[:-1], CABINET).owns(description)


@pytest.mark.parametrize(
    ("description", "is_ours"),
    [
        (None, True),
        ("A fine game", True),
        ("Rally. Test Cabinet run run-1. A fine game", True),
        ("Rally. Test Cabinet run run-11", False),
        (f"Rally. {Owner('run-1', 'f' * 12).mark}", False),
    ],
)
def test_noted_repository_is_the_runs_until_it_names_another(description, is_ours):
    assert Owner("run-1", CABINET).owns(description, is_noted=True) is is_ours
    assert not Owner("run-1", CABINET).owns(description)
