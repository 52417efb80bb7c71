"""Accounts with their tokens, the authors of imported reviews, and the audit log."""
