"""The public snapshot's format, reader and verifier, and the database's record of its objects."""
