"""The Alembic migrations, which run whenever a cabinet is opened."""
