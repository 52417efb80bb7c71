"""Drafting and submitting reviews, handing out runs to review, and comparing reviewers."""
