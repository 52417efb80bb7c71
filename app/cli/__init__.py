"""The `tcab` command."""
