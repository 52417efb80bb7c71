"""The public static site, which is built from the snapshot alone."""
