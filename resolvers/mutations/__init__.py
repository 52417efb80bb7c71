"""The schema's mutations. Each names a role, and calls one operation of `models`."""
