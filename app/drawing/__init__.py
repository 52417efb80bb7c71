"""The `draw` and `draw-sheet` commands, which asset cases' reference scripts call."""
