"""Stages a run's source and build, sends them to the hosts, and takes them back."""
