"""Collects what no page may do."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Watcher:
    def __init__(self):
        self._faults = []

    def watch(self, context):
        context.on("console", self._note_message)
        context.on("weberror", lambda error: self._faults.append(f"uncaught: {error.error}"))
        context.on("request", self._note_request)

    def take(self):
        faults, self._faults = self._faults, []
        return faults

    def _note_message(self, message):
        # The browser asks for an icon by itself, whenever it likes, of a file that is shown alone.
        if message.type == "error" and not message.location["url"].endswith("/favicon.ico"):
            self._faults.append(f"console: {message.text} ({message.location['url']})")

    def _note_request(self, request):
        host = urlsplit(request.url).hostname
        if host and host != "127.0.0.1" and host.rpartition(".")[2] != "localhost":
            self._faults.append(f"outside request: {request.url}")
