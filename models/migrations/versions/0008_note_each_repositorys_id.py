"""Note each repository's id at its host. The daily comparison fills it in for earlier rows."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("surface", sa.Column("host_id", sa.Text(), nullable=True))
