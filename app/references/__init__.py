"""Builds and publishes the reference implementations that case authors wrote."""
