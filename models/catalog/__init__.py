"""Ingests test cases from a checkout into the database."""
