"""The client's side of `tcab import`: reading the original's snapshot, and packing its runs."""
