"""The artifact service: it takes uploads and imports, and serves files and the embedded hosts."""
