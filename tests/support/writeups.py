"""A complete writeup for the sample catalog's rally, worth 2 of its 4."""

WRITEUP = """---
rating.solo: great
review.serve: pass
review.bounce.top: pass
review.bounce.bottom: pass
review.bounce.side: pass
review.tally: fail it stops at nine
---
It plays.
"""
