"""An edition to cite: a copy of the snapshot, with tidy tables and a citation."""
