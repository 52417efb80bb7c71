"""The console's addresses."""

from urllib.parse import quote, urlencode


class ConsoleUrls:
    def to(self, path: str, /, **query: object) -> str:
        """Empty parameters are left out, and a list repeats its name."""
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        return f"{path}?{given}" if given else path

    def home(self) -> str:
        return "/"

    def static(self, path: str = "") -> str:
        return f"/static/{path}"

    def runs(self, **query: object) -> str:
        return self.to("/", **query)

    def run(self, run_id: str, tab: str | None = None, **query: object) -> str:
        path = f"/runs/{quote(run_id, safe='')}"
        return self.to(f"{path}/{tab}" if tab else path, **query)

    def cases(self) -> str:
        return "/cases"

    def case(
        self,
        slug: str,
        version: str | None = None,
        variant: str | None = None,
        tab: str | None = None,
    ) -> str:
        return self.to(f"/cases/{quote(slug, safe='')}", version=version, variant=variant, tab=tab)

    def models(self) -> str:
        return "/models"

    def model(self, model_id: str) -> str:
        # Browsers and proxies tidy these segments out of a path, however they are escaped.
        if {"", ".", ".."} & set(model_id.split("/")):
            return self.to("/models", id=model_id)
        return f"/models/{quote(model_id, safe='/:')}"


URLS = ConsoleUrls()
