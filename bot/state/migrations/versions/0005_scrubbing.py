"""A digest of each reply as it was written, for when the journal no longer holds it so."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("journal", sa.Column("written", sa.Text))
