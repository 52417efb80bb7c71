"""Buckets, as a folder or on S3, and the runs' trees in them, with how those are packed."""
