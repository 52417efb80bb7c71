"""Serves and inspects a built gallery."""

import threading
from contextlib import contextmanager
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from app.gallery.output import LEDGER_FOLDER
from tests.support.released import read_folder


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """A plain static host. Yields its URL, with a final slash."""
    handler = partial(_QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            thread.join()


def site_files(folder):
    """Everything but the ledger."""
    files = read_folder(folder).items()
    return {path: data for path, data in files if not path.startswith(LEDGER_FOLDER)}


def links_in(page: bytes):
    found = []

    class Parser(HTMLParser):
        def handle_starttag(self, _, attributes):
            found.extend(value for name, value in attributes if name in ("href", "src"))

    Parser().feed(page.decode())
    return found
