"""How shared templates make links. The console's are absolute, and the gallery's relative."""

from typing import Protocol


class Urls(Protocol):
    def home(self) -> str: ...

    def static(self, path: str = "") -> str: ...

    def runs(self) -> str: ...

    def run(self, run_id: str) -> str: ...

    def cases(self) -> str: ...

    def case(
        self,
        slug: str,
        version: str | None = None,
        variant: str | None = None,
        tab: str | None = None,
    ) -> str:
        """None is the newest version, its first variant and the results."""

    def models(self) -> str: ...

    def model(self, model_id: str) -> str: ...
