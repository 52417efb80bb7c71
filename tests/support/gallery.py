"""Inspects a built gallery."""

import csv
from html.parser import HTMLParser

import httpx

from app.gallery.output import LEDGER_FOLDER
from tests.support.markup import Page
from tests.support.released import read_folder


def site_files(folder):
    """Everything but the ledger."""
    files = read_folder(folder).items()
    return {path: data for path, data in files if not path.startswith(LEDGER_FOLDER)}


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def words_in(path):
    return Page(httpx.Response(200, content=path.read_bytes())).text


def links_in(page: bytes):
    found = []

    class Parser(HTMLParser):
        def handle_starttag(self, _, attributes):
            found.extend(value for name, value in attributes if name in ("href", "src"))

    Parser().feed(page.decode())
    return found
