"""Stores and reads the figures that follow from reviews: scores, boards, cells and tallies."""
