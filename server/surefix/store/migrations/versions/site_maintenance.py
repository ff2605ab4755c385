"""Models record their inputs and test results; AP overrides, AP faults and device offsets are stored."""

import sqlalchemy as sa
from alembic import op

revision = "site_maintenance"
down_revision = "survey_purposes"


def upgrade() -> None:
    op.add_column("models", sa.Column("format_version", sa.Integer(), server_default="1", nullable=False))
    op.add_column("models", sa.Column("damaged", sa.Boolean(), server_default=sa.false(), nullable=False))
    for name in ("inputs", "ap_sources", "test_summary", "test_report"):
        op.add_column("models", sa.Column(name, sa.JSON(none_as_null=True)))
    _create_site_table(
        "training_settings",
        [],
        sa.Column("accuracy_target_m", sa.Double()),
        sa.Column("last_deleted_model", sa.Integer(), nullable=False),
    )
    _create_site_table(
        "ap_overrides",
        ["ap"],
        sa.Column("excluded", sa.Boolean(), nullable=False),
        sa.Column("replaces", sa.String()),
    )
    _create_site_table(
        "ap_faults",
        ["ap", "source"],
        *(sa.Column(name, sa.String(), nullable=False) for name in ("kind", "test", "detail")),
        sa.Column("witnesses", sa.JSON(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=False),
    )
    _create_site_table(
        "device_offsets",
        ["key_id", "device"],
        sa.Column("range_offset_m", sa.Double(), nullable=False),
        sa.Column("rssi_offset_db", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
    )


def _create_site_table(table: str, key_names: list[str], *columns: sa.schema.SchemaItem) -> None:
    """The primary key is `site_id` and the string columns `key_names`."""
    op.create_table(
        table,
        *(sa.Column(name, sa.String(), nullable=False) for name in ("site_id", *key_names)),
        *columns,
        sa.PrimaryKeyConstraint("site_id", *key_names, name=op.f(f"pk_{table}")),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name=op.f(f"fk_{table}_site_id"), ondelete="CASCADE"
        ),
    )
