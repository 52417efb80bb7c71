"""The flaws of the sample runs. Each both causes a fault and describes it, so reviews are true."""

from dataclasses import dataclass

from models.common.enums import Rating


@dataclass(frozen=True)
class Flaw:
    """A fault. `edit` is the replacement that puts it into a game's source; assets draw it in.

    Only the first reviewer holds an `arguable` flaw against the run.
    """

    finding: str
    rating: Rating
    domain: str = "overall"
    verdict: str | None = None
    edit: tuple[str, str] | None = None
    arguable: bool = False


REVERSED_KEYS = Flaw(
    "The keys are reversed: left moves the paddle right.",
    Rating.SCUFFED,
    "gameplay",
    "paddle.steers",
    ("game.paddleX + steering", "game.paddleX - steering"),
)
ESCAPING_PADDLE = Flaw(
    "The paddle slides out of the field at either side.",
    Rating.PASSABLE,
    "gameplay",
    "paddle.stays",
    ("Math.max(half, Math.min(FIELD.width - half, wanted))", "wanted"),
)
FLAT_REBOUND = Flaw(
    "The ball leaves at the same angle wherever it meets the paddle.",
    Rating.GREAT,
    "gameplay",
    "paddle.aims",
    ("aim(game, offset * 1.05)", "ball.dy = -ball.dy"),
)
UNBREAKABLE_BRICKS = Flaw(
    "Bricks never break, so a level cannot be finished.",
    Rating.BROKEN,
    "gameplay",
    "bricks.break",
    ("  game.bricks = game.bricks.filter((other) => other !== brick);\n", ""),
)
STUCK_SCORE = Flaw(
    "The score stays at 0.",
    Rating.SCUFFED,
    "gameplay",
    "bricks.score",
    ("game.score += 10", "game.score *= 10"),
)
NO_PAUSE = Flaw(
    "P does nothing: the game cannot be paused.",
    Rating.GREAT,
    "gameplay",
    "pause",
    ('code === "KeyP"', 'code === "p"'),
)
FORGOTTEN_BEST = Flaw(
    "The best score is back at 0 after a reload.",
    Rating.GREAT,
    "gameplay",
    "best-score",
    ('setItem("brickline.best"', 'setItem("brickline-best"'),
)
GREY_BRICKS = Flaw(
    "All five rows are the same grey.",
    Rating.PASSABLE,
    "presentation",
    "colours",
    ('["#ff5d8f", "#ff9248", "#ffd54a", "#4be3a5", "#4cb8ff"]', 'Array(5).fill("#8b93ad")'),
)
FEW_SPARKS = Flaw(
    "A brick gives off just two sparks, which are easy to miss.",
    Rating.GREAT,
    "presentation",
    "sparks",
    ("count < 18", "count < 2"),
    arguable=True,
)
STOPPED_CLOCK = Flaw(
    "The clock stays at 60, so there is no race.",
    Rating.BROKEN,
    "rush",
    "clock",
    ("  if (game.timeLimit) runClock(game, seconds);\n", ""),
)
SYNTAX_ERROR = Flaw(
    "The script does not parse, so the page stays empty.",
    Rating.BROKEN,
    "gameplay",
    edit=("function newWall() {", "function newWall( {"),
)

WRAPPING_EDGES = Flaw(
    "A lamp in the left column also switches one in the right column.",
    Rating.SCUFFED,
    "puzzle",
    "lamps.edges",
    ("if (column > 0) cross", "cross"),
)
UNCOUNTED_MOVES = Flaw(
    "The move count stays at 0.", Rating.GREAT, "puzzle", "interface.moves", ("  moves += 1;\n", "")
)

NO_GLINT = Flaw("There is no glint, so the surface looks flat.", Rating.PASSABLE)
BLUE_POTION = Flaw("The potion is blue, where the brief asks for red.", Rating.SCUFFED)
NO_HOP = Flaw("The slime squashes, but never leaves the ground.", Rating.SCUFFED)
NO_STRIPES = Flaw("The tower is plain white, without its red bands.", Rating.PASSABLE)
LOOSE_WHEELS = Flaw("The front wheels swing round a point above their axle.", Rating.SCUFFED)
FALLING_NOTES = Flaw("The notes fall instead of rising, which sounds like a loss.", Rating.SCUFFED)
LOST_MATCH = Flaw("It gives up the hill halfway and loses.", Rating.PASSABLE, "strategy", "wins")
WRONG_ANSWER = Flaw("The largest pile differs from the oracle's.", Rating.BROKEN)
