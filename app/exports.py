"""Runs, leaderboards and coverage as CSV and JSON, for the CLI and the console's downloads."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from models.rules.statistics.cells import DEFAULT_SWITCHES, Switches

Row = dict[str, Any]

_RUN_FIELDS = [
    *("id", "state", "caseSlug", "caseVersion", "variantSlug", "modelId", "harness"),
    *("startedAt", "finishedAt", "score", "rating", "reviewCount", "correct", "fuel"),
    *("published", "publishedAt", "withdrawn", "dismissed", "sourceRepo", "playableBuild"),
]
_METRICS = ["runTimeSeconds", "cost", "outputTokens"]
_BOARD_FIELDS = ["slug", "version", "variant", "measure"]
_ENTRY_FIELDS = [
    *("rank", "modelId", "score", "scoreLow", "scoreHigh", "tier", "fuel"),
    *("runCount", "failureCount", "medianCost", "medianRunTimeSeconds", "tierLow", "tierHigh"),
]
_STANDINGS_FIELDS = ["measure", "failuresAsZero", "byHarness", "caseCount", "casesNeeded"]
_STANDING_FIELDS = [
    *("rank", "bestRank", "worstRank", "modelId", "harness", "score", "scoreLow", "scoreHigh"),
    *("provisional", "casesCovered", "runCount", "failureCount", "completionRate", "meanCost"),
]
_PLACE_FIELDS = ["caseSlug", "caseVersion", "variantSlug"]
_TALLY_FIELDS = ["runCount", "unreviewedCount", "unpublishedCount", "unpricedCount", "cost"]
_SWITCH_VARIABLES = "$failuresAsZero: Boolean!, $byHarness: Boolean!"
_SWITCHES = "failuresAsZero: $failuresAsZero, byHarness: $byHarness"

# A new column comes last, since a spreadsheet may refer to the others by their position.
RUN_COLUMNS = [*_RUN_FIELDS, *_METRICS, "visibility"]
BOARD_COLUMNS = _BOARD_FIELDS + _ENTRY_FIELDS
STANDINGS_COLUMNS = _STANDINGS_FIELDS + _STANDING_FIELDS
COVERAGE_COLUMNS = [*_PLACE_FIELDS, "modelId", *_TALLY_FIELDS]

RUNS_QUERY = f"""
query ($filter: RunFilter, $orderBy: RunOrder! = NEWEST, $first: Int! = 500, $after: String) {{
  runs(filter: $filter, orderBy: $orderBy, first: $first, after: $after) {{
    pageInfo {{ hasNextPage endCursor }}
    nodes {{ {" ".join(_RUN_FIELDS)} visibility metrics {{ {" ".join(_METRICS)} }} }}
  }}
}}"""
BOARD_QUERY = f"""
query ($slug: String!, $version: String, $variant: String) {{
  leaderboard(slug: $slug, version: $version, variant: $variant) {{
    {" ".join(_BOARD_FIELDS)} entries {{ {" ".join(_ENTRY_FIELDS)} }}
  }}
}}"""
_RANKING_QUERY = f"""
query ($slug: String!, $version: String, $variant: String, {_SWITCH_VARIABLES}) {{
  leaderboard(slug: $slug, version: $version, variant: $variant) {{
    {" ".join(_BOARD_FIELDS)} entries: ranking({_SWITCHES}) {{ {" ".join(_ENTRY_FIELDS)} harness }}
  }}
}}"""
STANDINGS_QUERY = f"""
query ($group: String, $measure: BoardMeasure!, {_SWITCH_VARIABLES}) {{
  standings(group: $group, measure: $measure, {_SWITCHES}) {{
    {" ".join(_STANDINGS_FIELDS)} entries {{ {" ".join(_STANDING_FIELDS)} }}
    boards {{ slug version variant weight }}
  }}
}}"""
COVERAGE_QUERY = f"""
query ($case: String) {{
  coverage(caseSlug: $case) {{
    models {{ modelId name total {{ ...tally }} }}
    rows {{ {" ".join(_PLACE_FIELDS)} name cells {{ ...tally }} total {{ ...tally }} }}
    total {{ ...tally }}
  }}
}}
fragment tally on RunTally {{ {" ".join(_TALLY_FIELDS)} }}"""

_LINE_END = re.compile("\r\n?")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A spreadsheet that splits at semicolons or tabs misses our quotes, so it also starts a new cell
# after each of those, and after each line break.
_BEFORE_FORMULA = re.compile(r'^(?=[\t\n])|(?:^|(?<=[;\t\n]))(?=(?:[^\S\t\n]|")*[-=+@－＝＋＠])')


def run_row(node: Mapping[str, Any]) -> Row:
    """Flatten one of `RUNS_QUERY`'s nodes."""
    values = {**node, **node["metrics"]}
    return {name: values[name] for name in RUN_COLUMNS}


def board_request(switches: Switches) -> tuple[str, dict[str, bool], list[str]]:
    """Return the query for a board under these switches, their variables, and its rows' columns."""
    if switches == DEFAULT_SWITCHES:
        return BOARD_QUERY, {}, BOARD_COLUMNS
    return _RANKING_QUERY, switch_variables(switches), [*BOARD_COLUMNS, "harness"]


def switch_variables(switches: Switches) -> dict[str, bool]:
    return {"failuresAsZero": switches.failures_as_zero, "byHarness": switches.by_harness}


def board_rows(board: Mapping[str, Any]) -> list[Row]:
    """Flatten a leaderboard of `board_request`. Each row names its board, so files join."""
    return [{name: board[name] for name in _BOARD_FIELDS} | entry for entry in board["entries"]]


def standings_rows(table: Mapping[str, Any]) -> list[Row]:
    """Flatten `STANDINGS_QUERY`'s standings."""
    return [{name: table[name] for name in _STANDINGS_FIELDS} | entry for entry in table["entries"]]


def coverage_rows(table: Mapping[str, Any]) -> list[Row]:
    """Flatten `COVERAGE_QUERY`'s table into a row for each cell."""
    return [
        {name: row[name] for name in _PLACE_FIELDS} | {"modelId": model["modelId"]} | cell
        for row in table["rows"]
        for model, cell in zip(table["models"], row["cells"], strict=True)
    ]


def to_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    """Write CSV in which an unknown value is empty, and no text is a formula or a control code."""
    return csv_lines(columns, chain([{name: name for name in columns}], rows))


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> str:
    """Write the rows as `to_csv` does, without the header."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(row[name]) for name in columns] for row in rows)
    return text.getvalue()


def to_json(rows: Iterable[Row]) -> str:
    """Write a JSON array with a row on each line, and every value exactly as the API gave it."""
    return "[" + ",".join(f"\n{json.dumps(row)}" for row in rows) + "\n]\n"


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return _BEFORE_FORMULA.sub("'", _CONTROLS.sub("\ufffd", _LINE_END.sub("\n", value)))
    if isinstance(value, datetime):
        # pandas takes a column for times only if all of them have the same precision.
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    return value
