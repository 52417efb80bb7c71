"""Reads a page as a person or a crawler would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        assert response.status_code == 200, (response.url, response.status_code)
        self.elements, self._words = [], []
        self.feed(response.text)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag in ("dt", "dd", "th", "td"):
            self._words.append(" ")

    def handle_data(self, data):
        self._words.append(data)

    def values(self, tag, attribute, **having):
        return [
            found[attribute]
            for name, found in self.elements
            if name == tag and attribute in found and having.items() <= found.items()
        ]

    @property
    def run_ids(self):
        """Those of the rows that can be ticked."""
        return self.values("input", "value", type="checkbox", name="runIds")
