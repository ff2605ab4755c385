"""Surveys can be test walks or unlabelled, and keep the admin's decisions on their findings."""

import sqlalchemy as sa
from alembic import op

revision = "survey_purposes"
down_revision = "zone_ids"


def upgrade() -> None:
    op.add_column("surveys", sa.Column("test_walk", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("surveys", sa.Column("unlabelled", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("surveys", sa.Column("decisions", sa.JSON(), nullable=False, server_default="{}"))
