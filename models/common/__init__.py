"""What every package may use: refusals, limits, enumerations, the clock and small helpers."""
