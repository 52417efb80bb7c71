"""The artifact service, which takes uploads and serves files, builds and the embedded hosts."""
