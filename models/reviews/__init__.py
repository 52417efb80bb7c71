"""Submitting reviews, handing out runs to review, and comparing reviewers."""
