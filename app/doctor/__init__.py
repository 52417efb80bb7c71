"""The checks of `tcab doctor`, which tell whether a process's settings and services work."""
