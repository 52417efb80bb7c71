"""The cabinet's rules, its stored data, and every transaction that changes that data."""
