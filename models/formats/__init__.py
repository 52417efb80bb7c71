"""Readers of the files that people and drivers give us: manifests, records and writeups."""
