"""Finds secrets and private addresses, and takes them out of whatever leaves the cabinet."""
