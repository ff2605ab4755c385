"""API keys and pairing codes."""

from datetime import datetime
from typing import Literal

from sqlalchemy.orm import Mapped, mapped_column

from surefix.store.tables.base import Base, generate_id, get_utc_now


class Key(Base):
    """An API key. Rows are revoked and never deleted, so that every change has a `revision`."""

    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    digest: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    site: Mapped[str | None]
    name: Mapped[str]
    rate_per_s: Mapped[float | None]
    pairing_id: Mapped[str | None]  # of the code that was redeemed for this key
    created_at: Mapped[datetime] = mapped_column(default=get_utc_now)
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    last_used_at: Mapped[datetime | None]
    # Orders creations and revocations across all keys, so that a cache loads only what has changed.
    revision: Mapped[int] = mapped_column(server_default="0", index=True)

    @property
    def state(self) -> Literal["valid", "expired", "revoked"]:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= get_utc_now() else "valid"


class Pairing(Base):
    """A code that is redeemed for a key: once for a pairing code, many times for an enrolment code."""

    __tablename__ = "pairings"

    digest: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(default=generate_id, unique=True)
    kind: Mapped[str] = mapped_column(server_default="pairing")  # or "enrolment"
    role: Mapped[str]
    site: Mapped[str | None]
    name: Mapped[str]
    max_uses: Mapped[int] = mapped_column(server_default="1")
    use_count: Mapped[int] = mapped_column(server_default="0")
    key_valid_for_s: Mapped[float | None]
    created_by: Mapped[str | None]  # the id of a key; None for the command line
    expires_at: Mapped[datetime]
    withdrawn_at: Mapped[datetime | None]

    @property
    def state(self) -> Literal["open", "used", "expired", "withdrawn"]:
        if self.use_count >= self.max_uses:
            return "used"
        if self.withdrawn_at:
            return "withdrawn"
        return "expired" if self.expires_at <= get_utc_now() else "open"
