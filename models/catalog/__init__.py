"""Ingests test cases, their groups and the list of models from a checkout into the database."""
