"""Sharing devices and their history."""

import sqlalchemy as sa
from alembic import op

revision = "devices_and_history"
down_revision = "key_lifetimes"


def upgrade() -> None:
    op.add_column("sites", sa.Column("history_days", sa.Integer(), nullable=True))
    op.add_column("sites", sa.Column("history_from_s", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("device_revision", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "devices",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("site_id", sa.String(), nullable=False),
        sa.Column("key_id", sa.String(), nullable=False),
        sa.Column("share_as", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("created_at_s", sa.Double(), nullable=False),
        sa.Column("last_seen_at_s", sa.Double(), nullable=False),
        sa.Column("history_from_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name=op.f("fk_devices_site_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_devices")),
        sa.UniqueConstraint("id", name=op.f("uq_devices_id")),
    )
    op.create_index(op.f("ix_devices_site_id"), "devices", ["site_id"])
    op.create_table(
        "history_points",
        sa.Column("device_number", sa.Integer(), nullable=False),
        sa.Column("at_s", sa.Double(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("floor", sa.Integer(), nullable=False),
        sa.Column("x_m", sa.Double(), nullable=False),
        sa.Column("y_m", sa.Double(), nullable=False),
        sa.Column("radius_m", sa.Double(), nullable=True),
        sa.Column("zone", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_number"],
            ["devices.number"],
            name=op.f("fk_history_points_device_number"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("device_number", "at_s", name=op.f("pk_history_points")),
        sqlite_with_rowid=False,
    )
