"""The sample catalog, the made-up models, and the list of their runs."""

import shutil
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app.demo import flaws as f
from models.common.enums import RunState

SAMPLE_CHECKOUT = Path(__file__).with_name("catalog")


@dataclass(frozen=True)
class SampleModel:
    """A made-up model. `price` is in dollars for a million output tokens, or None if unknown.

    `token_factor` says how many tokens, and how much time and fuel, it uses beside the others.
    """

    model_id: str
    harness: str
    price: float | None
    token_factor: float


@dataclass(frozen=True)
class RunPlan:
    """One sample run, with how many reviews it comes with and whether the demo publishes it."""

    name: str
    model: SampleModel
    case: str
    flaws: tuple[f.Flaw, ...] = ()
    reviews: int = 1
    publish: bool = True
    version: str = "v1.0.0"
    variant: str = "base"
    state: str = RunState.COMPLETED
    detail: str | None = None
    checks: bool = False  # Whether its record has automated verdicts.
    leaks_key: bool = False

    @property
    def id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"tcab:sample/{self.name}"))


AURORA = SampleModel("sample/aurora-2", "claude", 60.0, 1.0)
BASALT = SampleModel("sample/basalt-pro", "codex", 32.0, 1.3)
CINDER = SampleModel("sample/cinder-1.5", "opencode", 14.0, 1.7)
DRIFT = SampleModel("sample/drift-mini", "goose", 4.0, 2.4)
EMBER = SampleModel("sample/ember-8b:free", "pi", None, 3.1)
# The same model does worse in a second harness, which the standings show when split by harness.
BASALT_ELSEWHERE = replace(BASALT, harness="opencode", token_factor=1.9)


def _game(name: str, model: SampleModel, *flaws: f.Flaw, **options: Any) -> RunPlan:
    return RunPlan(name, model, "brickline", flaws, version="v1.1.0", **options)


def _failure(name: str, model: SampleModel, state: str, detail: str, *, publish: bool) -> RunPlan:
    flaws = {"catastrophic": (f.SYNTAX_ERROR,), "timed_out": (f.GREY_BRICKS, f.NO_PAUSE)}
    ending = {"state": state, "detail": detail}
    return _game(name, model, *flaws.get(state, ()), reviews=0, publish=publish, **ending)


_UNPARSED = "The build failed: SyntaxError in src/assets/rules.js."
_CAPPED = "Stopped at the cap of 60 minutes."
_OVERFLOW = "The harness exited with status 1: the conversation outgrew the context window."
_REFRESH = "The harness exited with status 1: the subscription's token could not be refreshed."
_CEILING = "The harness stopped at its ceiling of 200 turns."
_SILENT = "No output for 15 minutes after starting a dev server; ended by the idle watchdog."

# Oldest first, so that what waits for a person heads the list of runs. Drift never ran Hill Keeper,
# nor Ember Glowgrid, which leaves the standings and the coverage some empty cells.
ROSTER = (
    RunPlan("old-game", AURORA, "brickline", (f.FORGOTTEN_BEST,)),
    RunPlan("old-game-flawed", DRIFT, "brickline", (f.ESCAPING_PADDLE, f.FORGOTTEN_BEST)),
    RunPlan("puzzle", BASALT, "glowgrid"),
    RunPlan("puzzle-flawed", CINDER, "glowgrid", (f.WRAPPING_EDGES, f.UNCOUNTED_MOVES)),
    RunPlan("puzzle-aurora", AURORA, "glowgrid"),
    RunPlan("puzzle-aurora-again", AURORA, "glowgrid"),
    RunPlan("puzzle-basalt", BASALT, "glowgrid", (f.UNCOUNTED_MOVES,)),
    RunPlan("puzzle-elsewhere", BASALT_ELSEWHERE, "glowgrid", (f.WRAPPING_EDGES,)),
    RunPlan("puzzle-cinder", CINDER, "glowgrid", (f.UNCOUNTED_MOVES,)),
    RunPlan("puzzle-drift", DRIFT, "glowgrid", (f.WRAPPING_EDGES, f.UNCOUNTED_MOVES)),
    # Cinder ranks above Basalt here, until failures count as 0.
    RunPlan("match-cinder", CINDER, "hill-keeper"),
    RunPlan("match-hung", CINDER, "hill-keeper", reviews=0, state="hung", detail=_SILENT),
    RunPlan("match-hung-again", CINDER, "hill-keeper", reviews=0, state="hung", detail=_SILENT),
    RunPlan("match-basalt", BASALT, "hill-keeper"),
    RunPlan("match-elsewhere", BASALT_ELSEWHERE, "hill-keeper", (f.LOST_MATCH,)),
    RunPlan("match-aurora", AURORA, "hill-keeper"),
    RunPlan("sprite-basalt", BASALT, "potion", (f.NO_GLINT,)),
    RunPlan("sprite-basalt-again", BASALT, "potion"),
    RunPlan("sprite-cinder", CINDER, "potion", (f.NO_GLINT,)),
    RunPlan("sheet-aurora", AURORA, "slime-hop"),
    RunPlan("audio-cinder", CINDER, "victory-chime", (f.FALLING_NOTES,)),
    _game("game-elsewhere", BASALT_ELSEWHERE, f.ESCAPING_PADDLE, f.GREY_BRICKS),
    RunPlan("performance", BASALT, "sandpile", reviews=0),
    RunPlan("performance-slower", CINDER, "sandpile", reviews=0),
    RunPlan("performance-wrong", DRIFT, "sandpile", (f.WRONG_ANSWER,), reviews=0),
    RunPlan("adversarial", AURORA, "hill-keeper"),
    RunPlan("adversarial-lost", EMBER, "hill-keeper", (f.LOST_MATCH,)),
    RunPlan("audio", BASALT, "victory-chime"),
    RunPlan("sprite", AURORA, "potion", reviews=2),
    RunPlan("sprite-flawed", EMBER, "potion", (f.BLUE_POTION, f.NO_GLINT)),
    RunPlan("sheet", CINDER, "slime-hop"),
    RunPlan("sheet-flawed", DRIFT, "slime-hop", (f.NO_HOP, f.NO_GLINT)),
    RunPlan("voxel-model", BASALT, "lighthouse"),
    RunPlan("voxel-animation", AURORA, "survey-rover"),
    _failure("catastrophic", EMBER, "catastrophic", _UNPARSED, publish=True),
    _failure("timed-out", DRIFT, "timed_out", _CAPPED, publish=True),
    _failure("harness-error", DRIFT, "harness_error", _OVERFLOW, publish=True),
    _failure("hung", DRIFT, "hung", _SILENT, publish=True),
    _game("rush", AURORA, f.FLAT_REBOUND, variant="rush"),
    _game("rush-flawed", CINDER, f.STOPPED_CLOCK, variant="rush"),
    _game("game-broken", EMBER, f.UNBREAKABLE_BRICKS, f.GREY_BRICKS, f.NO_PAUSE, f.REVERSED_KEYS),
    _game("game-scuffed", DRIFT, f.STUCK_SCORE, f.ESCAPING_PADDLE, f.NO_PAUSE, reviews=2),
    _game("game-grey", CINDER, f.GREY_BRICKS, f.FORGOTTEN_BEST),
    _game("game-planted-key", CINDER, f.ESCAPING_PADDLE, f.NO_PAUSE, leaks_key=True),
    _game("game-disputed", BASALT, f.FEW_SPARKS, f.FLAT_REBOUND, reviews=2, checks=True),
    _game("game-no-pause", BASALT, f.NO_PAUSE),
    _game("game-good", AURORA, f.FEW_SPARKS),
    _game("game-flawless", AURORA, reviews=2, checks=True),
    _failure("infrastructure", BASALT, "infrastructure", "The node was drained.", publish=False),
    _failure("canceled", AURORA, "canceled", "An operator stopped it.", publish=False),
    _failure("limit-exceeded", EMBER, "limit_exceeded", _CEILING, publish=True),
    _failure("unrecognized", CINDER, "unevaluable", "Reported by an older driver.", publish=False),
    _failure("catastrophic-to-publish", DRIFT, "catastrophic", _UNPARSED, publish=False),
    _failure("timed-out-to-publish", CINDER, "timed_out", _CAPPED, publish=False),
    _failure("hung-to-publish", EMBER, "hung", _SILENT, publish=False),
    _failure("harness-error-to-publish", EMBER, "harness_error", _OVERFLOW, publish=False),
    _failure("token-refresh", AURORA, "harness_error", _REFRESH, publish=False),
    RunPlan("performance-to-publish", AURORA, "sandpile", reviews=0, publish=False),
    RunPlan("audio-to-review", EMBER, "victory-chime", (f.FALLING_NOTES,), 0, False),
    RunPlan("voxel-model-to-publish", DRIFT, "lighthouse", (f.NO_STRIPES,), 1, False),
    RunPlan("voxel-animation-to-review", CINDER, "survey-rover", (f.LOOSE_WHEELS,), 0, False),
    _game("game-to-publish", BASALT, f.FORGOTTEN_BEST, reviews=2, publish=False),
    _game("rush-to-review", DRIFT, f.GREY_BRICKS, reviews=0, publish=False, variant="rush"),
    _game("game-for-examples", EMBER, f.ESCAPING_PADDLE, reviews=0, publish=False),
    _game("game-to-review", CINDER, f.NO_PAUSE, reviews=0, publish=False, checks=True),
)


def write_sample_catalog(checkout: Path) -> Path:
    """Make `checkout` a copy of the sample catalog that may be changed, and return it."""
    return shutil.copytree(SAMPLE_CHECKOUT, checkout, dirs_exist_ok=True)
