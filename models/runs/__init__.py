"""Reporting, uploading, importing, amending and dismissing runs, and their events and coverage."""
