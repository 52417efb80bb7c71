"""The public snapshot's format, reader and verifier, and what the database knows of it."""
