"""Keys get an expiry and a time of last use; codes get an id, a creator and a use limit."""

import sqlalchemy as sa
from alembic import op

revision = "key_lifetimes"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("keys", sa.Column("pairing_id", sa.String()))
    op.add_column("keys", sa.Column("expires_at", sa.DateTime()))
    op.add_column("keys", sa.Column("last_used_at", sa.DateTime()))
    op.add_column("keys", sa.Column("revision", sa.Integer(), server_default="0", nullable=False))
    op.create_index(op.f("ix_keys_revision"), "keys", ["revision"])

    op.add_column("pairings", sa.Column("id", sa.String()))
    op.add_column("pairings", sa.Column("kind", sa.String(), server_default="pairing", nullable=False))
    op.add_column("pairings", sa.Column("max_uses", sa.Integer(), server_default="1", nullable=False))
    op.add_column("pairings", sa.Column("use_count", sa.Integer(), server_default="0", nullable=False))
    op.add_column("pairings", sa.Column("key_valid_for_s", sa.Double()))
    op.add_column("pairings", sa.Column("created_by", sa.String()))
    op.add_column("pairings", sa.Column("withdrawn_at", sa.DateTime()))
    op.execute("UPDATE pairings SET id = substr(digest, 1, 16)")
    with op.batch_alter_table("pairings") as pairings:
        pairings.alter_column("id", existing_type=sa.String(), nullable=False)
        pairings.create_unique_constraint(op.f("uq_pairings_id"), ["id"])
