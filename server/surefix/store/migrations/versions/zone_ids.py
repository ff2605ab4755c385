"""Never reuse a deleted zone's id. PostgreSQL's sequences already behave so."""

from alembic import op

revision = "zone_ids"
down_revision = "devices_and_history"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("zones", recreate="always", table_kwargs={"sqlite_autoincrement": True}):
            pass
