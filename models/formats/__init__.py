"""Readers of what others give us: catalogs, records, events, writeups, builds and imports."""
