"""Makes boards of cells from plain scores, for tests of the rules that read them."""

from collections import defaultdict
from fractions import Fraction

from models.common.enums import BoardMeasure, RunState
from models.rules.statistics.boards import Result, model_cells
from models.rules.statistics.cells import BoardCells


def result(score, harness="claude"):
    """A completed run with this score, or with None one that hung."""
    unknown = Result._make(None for _ in Result._fields)._replace(harness=harness)
    if score is None:
        return unknown._replace(state=RunState.HUNG)
    return unknown._replace(state=RunState.COMPLETED, exact_score=Fraction(score))


def make_boards(scores):
    """`scores[model, board]` lists the scores of its runs. A board is "case" or "case/variant"."""
    cells = defaultdict(list)
    for (model, board), runs in scores.items():
        cells[str(board)] += model_cells(BoardMeasure.SCORE, str(model), list(map(result, runs)))
    return [
        BoardCells(slug, "v1", variant, BoardMeasure.SCORE, tuple(each))
        for board, each in cells.items()
        for slug, _, variant in [board.partition("/")]
    ]
