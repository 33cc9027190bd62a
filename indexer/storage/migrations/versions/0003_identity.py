"""Each repository's ID on GitHub, the rules that each case was read by, and the words that cases have lost."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("repositories", sa.Column("github_id", sa.BigInteger))
    op.add_column("cases", sa.Column("recipe", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_cases_recipe", "cases", ["recipe"])
    op.create_table(
        "case_retractions",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("case_id", "home", "url")),
        sa.Column("number", sa.BigInteger),
        sa.Column("lost", sa.JSON),
    )
