"""`tcab review`, and the commands that set a review aside and bring it back."""

import os
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson, Reason, RunId
from app.cli.terminal import show_result
from models.common.refusals import InvalidInput


def review(
    run_id: RunId,
    writeup: Annotated[Path, typer.Option(help="The writeup file.")] = Path("writeup.md"),
    template: Annotated[
        bool, typer.Option("--template", help="Print a writeup to fill in, and submit nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Submit a writeup as your review of a run, in place of your earlier one."""
    from app.cli import reviewing
    from app.cli.client import Backend
    from app.cli.files import read_writeup
    from models.formats.writeups import writeup_template
    from models.rules.reviewing import check_reviewable

    backend = Backend.from_environment()
    run = backend.require_run(run_id, reviewing.VARIANT_FIELDS)
    check_reviewable(reviewing.find_case_type(run))
    rubric = reviewing.read_rubric(run)
    if template:
        text = writeup_template(rubric)
        show_result({"template": text}, *text.splitlines(), as_json=as_json)
        return
    try:
        assessment = read_writeup(writeup, rubric)
    except InvalidInput as refusal:
        if not os.path.lexists(writeup):
            refusal.details.append("Name it with --writeup, or start one with --template.")
        raise
    stored = reviewing.submit_review(backend, run_id, assessment)
    show_result(stored, *reviewing.describe_review(stored), as_json=as_json)


def retract(run_id: RunId, reason: Reason, as_json: AsJson = False) -> None:
    """Take your own review out of every figure."""
    mutation = "($id: ID!, $reason: String!) { retractReview(runId: $id, reason: $reason)"
    _change_standing(mutation, as_json, id=run_id, reason=reason)


def exclude(
    run_id: RunId,
    reviewer: Annotated[str, typer.Option(help="The username of its author.")],
    reason: Reason,
    as_json: AsJson = False,
) -> None:
    """Take somebody's review out of every figure. For operators."""
    mutation = """($id: ID!, $reviewer: String!, $reason: String!) {
      excludeReview(runId: $id, reviewer: $reviewer, reason: $reason)"""
    _change_standing(mutation, as_json, id=run_id, reviewer=reviewer, reason=reason)


def restore(
    run_id: RunId,
    reviewer: Annotated[
        str | None, typer.Option(help="For operators: the author of an excluded review.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count a retracted or excluded review again."""
    mutation = "($id: ID!, $reviewer: String) { restoreReview(runId: $id, reviewer: $reviewer)"
    _change_standing(mutation, as_json, id=run_id, reviewer=reviewer)


def _change_standing(mutation: str, as_json: bool, **variables: object) -> None:
    from app.cli.client import Backend
    from app.cli.reviewing import REVIEW_FIELDS, describe_review

    query = f"mutation {mutation} {{ {REVIEW_FIELDS} }} }}"
    changed = Backend.from_environment().one(query, **variables)
    show_result(changed, *describe_review(changed), as_json=as_json)
