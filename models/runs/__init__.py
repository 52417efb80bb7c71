"""Reporting a run, uploading its files, and dismissing or pruning it."""
