"""The job that writes the public snapshot. `models.snapshot` has its format and its ledger."""
