"""Inspects a built gallery."""

from html.parser import HTMLParser

from app.gallery.output import LEDGER_FOLDER
from tests.support.released import read_folder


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
