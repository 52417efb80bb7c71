"""Writes a backup of a cabinet, and restores a cabinet from one."""
