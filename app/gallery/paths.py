"""Where each page of the gallery lies. A page is a folder, named relative to the gallery's root."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode

from app.gallery.output import IndexedRun
from models.common.digests import fingerprint
from models.rules.statistics.cells import DEFAULT_SWITCHES, Switches

_PLAIN = re.compile(r"(?=.{1,80}\Z)[a-z0-9]+([.-][a-z0-9]+)*")
# Windows keeps the first names for devices, and hosts take the last for a page.
_TAKEN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|index|.*\.html")

PAGE_RUNS = 24
DATA_PATH = "data/"
COMPARE_PATH = "compare/"


def segment(name: str) -> str:
    """Return a safe folder name that no other name shares, even where letter case is ignored.

    A plain name is kept. Any other gets its digest after `_`, which no plain name holds.
    """
    if _PLAIN.fullmatch(name) and not _TAKEN.fullmatch(name):
        return name
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:60]
    return f"{words or 'x'}_{fingerprint(name, 16)}"


def run_path(run_id: str) -> str:
    return f"runs/{segment(run_id)}/"


def model_path(model_id: str) -> str:
    return f"models/{segment(model_id)}/"


@lru_cache(maxsize=4096)
def case_path(*names: str) -> str:
    """Return the path for a slug alone (its leading board), or a slug, a version and a variant."""
    return "cases/" + "".join(f"{segment(name)}/" for name in names)


@lru_cache(maxsize=4096)
def board_runs_path(slug: str, version: str, variant: str, model_id: str) -> str:
    return f"{case_path(slug, version, variant)}models/{segment(model_id)}/"


def switched_path(path: str, switches: Switches) -> str:
    """Return the path of the board or standings at `path` under these switches."""
    zero, split = switches
    return path + "by-harness/" * split + "failures-as-zero/" * zero


def standings_path(group: str | None, switches: Switches) -> str:
    if group is None and switches == DEFAULT_SWITCHES:
        return "models/"
    return switched_path(f"standings/groups/{segment(group)}/" if group else "standings/", switches)


def older_path(list_path: str, number: int) -> str:
    return f"{list_path}page_{number}/"


def root_from(path: str) -> str:
    return "../" * path.count("/") or "./"


def is_web_url(url: str) -> bool:
    return url.startswith(("https://", "http://"))


def from_root(root: str, url: str) -> str:
    """Return the link to `url`, which is absolute or relative to the gallery's `root`."""
    return url if is_web_url(url) else root + url


@dataclass(frozen=True)
class RelativeUrls:
    """The links of one page. `leading_variants` has the variant that each version opens with."""

    root: str
    leading_variants: Mapping[tuple[str, str], str]

    def home(self) -> str:
        return self.root

    def static(self, path: str = "") -> str:
        return f"{self.root}static/{path}"

    def media(self, url: str) -> str:
        return from_root(self.root, url)

    def runs(self) -> str:
        return f"{self.root}runs/"

    def run(self, run_id: str) -> str:
        return self.root + run_path(run_id)

    def cases(self) -> str:
        return f"{self.root}cases/"

    def case(
        self,
        slug: str,
        version: str | None = None,
        variant: str | None = None,
        tab: str | None = None,
        switches: Switches = DEFAULT_SWITCHES,
    ) -> str:
        if version is None:
            return self.root + case_path(slug)
        path = case_path(slug, version, variant or self.leading_variants[slug, version])
        return f"{self.root}{path}{tab}/" if tab else self.root + switched_path(path, switches)

    def data(self) -> str:
        return self.root + DATA_PATH

    def models(self) -> str:
        return f"{self.root}models/"

    def standings(self, group: str | None = None, switches: Switches = DEFAULT_SWITCHES) -> str:
        return self.root + standings_path(group, switches)

    def compare(self, a: str | None = None, b: str | None = None) -> str:
        chosen = urlencode({side: name for side, name in (("a", a), ("b", b)) if name})
        return self.root + COMPARE_PATH + (chosen and f"?{chosen}")

    def board_runs(
        self, slug: str, version: str, variant: str, model_id: str, harness: str | None = None
    ) -> str:
        """As in `model_runs`, the list has the runs of every harness."""
        return self.root + board_runs_path(slug, version, variant, model_id)

    def model_runs(self, model_id: str, harness: str | None = None) -> str:
        """The gallery lists the runs of all a model's harnesses together."""
        return f"{self.model(model_id)}runs/"

    def model(self, model_id: str) -> str:
        return self.root + model_path(model_id)


@dataclass(frozen=True)
class RunListPage:
    """One page of a list of runs, newest first. `number` is None for the newest page."""

    path: str
    number: int | None
    runs: Sequence[IndexedRun]
    newer: str | None
    older: str | None


def paginate(list_path: str, oldest_first: Sequence[IndexedRun]) -> Iterator[RunListPage]:
    """Split a list into pages that stay as they are while the list grows.

    Pages are numbered from the oldest. The list's own address holds what is left over: the newest
    runs, between one page's worth and two.
    """
    settled = max(0, len(oldest_first) // PAGE_RUNS - 1)
    paths = [None, *(older_path(list_path, n + 1) for n in range(settled)), list_path, None]
    for index in range(settled):
        runs = oldest_first[index * PAGE_RUNS : (index + 1) * PAGE_RUNS]
        path = older_path(list_path, index + 1)
        yield RunListPage(path, index + 1, runs[::-1], newer=paths[index + 2], older=paths[index])
    newest = oldest_first[settled * PAGE_RUNS :]
    yield RunListPage(list_path, None, newest[::-1], newer=None, older=paths[settled])
