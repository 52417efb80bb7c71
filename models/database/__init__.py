"""Connections, locks and shared values that work alike on SQLite and PostgreSQL."""
