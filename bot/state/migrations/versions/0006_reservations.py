"""Which of a model's tokens are only set aside for an answer that is under way."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("spending", sa.Column("open_until", sa.DateTime))
