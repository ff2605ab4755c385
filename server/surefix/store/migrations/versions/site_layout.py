"""Known AP positions, floor outlines, and the locations that APs report."""

import sqlalchemy as sa
from alembic import op

revision = "site_layout"
down_revision = "site_maintenance"


def upgrade() -> None:
    op.add_column("models", sa.Column("calibration", sa.String(), server_default="survey", nullable=False))
    op.create_table(
        "ap_positions",
        sa.Column("site_id", sa.String(), nullable=False),
        sa.Column("ap", sa.String(), nullable=False),
        sa.Column("floor", sa.Integer(), nullable=False),
        sa.Column("x_m", sa.Double(), nullable=False),
        sa.Column("y_m", sa.Double(), nullable=False),
        sa.Column("z_m", sa.Double()),
        sa.PrimaryKeyConstraint("site_id", "ap", name=op.f("pk_ap_positions")),
        _create_floor_key("ap_positions"),
    )
    op.create_table(
        "floor_outlines",
        sa.Column("site_id", sa.String(), nullable=False),
        sa.Column("floor", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("polygons_m", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "floor", name=op.f("pk_floor_outlines")),
        _create_floor_key("floor_outlines"),
    )
    op.create_table(
        "reported_ap_locations",
        sa.Column("site_id", sa.String(), nullable=False),
        sa.Column("ap", sa.String(), nullable=False),
        sa.Column("lat_deg", sa.Double(), nullable=False),
        sa.Column("lon_deg", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "ap", name=op.f("pk_reported_ap_locations")),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name=op.f("fk_reported_ap_locations_site_id"), ondelete="CASCADE"
        ),
    )


def _create_floor_key(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["site_id", "floor"],
        ["floors.site_id", "floors.floor"],
        name=op.f(f"fk_{table}_site_id"),
        ondelete="CASCADE",
    )
