"""Connections, locks and bulk statements that work alike on SQLite and PostgreSQL."""
