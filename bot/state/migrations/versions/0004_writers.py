"""Who wrote each reply and on what proof, what a reviewer sees of a draft, and a model's answers and spending."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("journal", "feedback"):
        op.add_column(table, sa.Column("written_by", sa.Text, nullable=False, server_default="rules"))
        op.add_column(table, sa.Column("proof", sa.Text))
        op.add_column(table, sa.Column("confidence", sa.Text))
    op.add_column("journal", sa.Column("note", sa.Text))
    op.add_column("feedback", sa.Column("edited", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("drafts", sa.Column("workings", sa.JSON, nullable=False, server_default="{}"))
    op.create_table(
        "answers",
        sa.Column("repository_key", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("basis", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("cites", "answer")),
    )
    op.create_table(
        "spending",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("tokens", sa.Integer, nullable=False),
    )
    op.create_index("spending_by_time", "spending", ["at"])
