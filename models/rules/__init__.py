"""Pure rules with no I/O, which the API, the sites, the snapshot and `tcab verify` share."""
