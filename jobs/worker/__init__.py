"""Runs the database's jobs on Dramatiq's threads."""
