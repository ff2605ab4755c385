"""The unrevoked keys in memory, so that a fix needs no database query."""

import threading
import time
from datetime import UTC, datetime

from sqlalchemy import bindparam, or_, select, update

from surefix.service.access.keys import hash_secret
from surefix.service.access.roles import Caller, Role
from surefix.store.database import Database
from surefix.store.tables.access import Key


class KeyCache:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._callers: dict[str, Caller] = {}  # by digest
        self._revision = -1
        self._lock = threading.Lock()
        self._unsaved_uses: dict[str, float] = {}  # Unix time by key id

    def find(self, secret: str) -> Caller | None:
        """The holder of `secret`, unless the key is unknown, revoked or expired."""
        return self._find_by_digest(hash_secret(secret))

    def is_valid(self, digest: str) -> bool:
        return self._find_by_digest(digest) is not None

    def is_revoked(self, digest: str) -> bool:
        """Unlike `is_valid`, this ignores expiry."""
        return digest not in self._callers

    def refresh(self) -> None:
        """Load the keys that were created or revoked since the last call."""
        with self._db.read() as session:
            keys = session.scalars(select(Key).where(Key.revision > self._revision)).all()
        with self._lock:
            loaded_revision = self._revision  # a concurrent call may have loaded newer rows meanwhile
            for key in keys:
                if key.revision > loaded_revision:
                    self._apply_change(key)

    def record_use(self, caller: Caller) -> None:
        self._unsaved_uses[caller.id] = time.time()

    def get_last_use(self, key: Key) -> datetime | None:
        """The stored time, or a later one that this process has not saved yet."""
        used_at = self._unsaved_uses.get(key.id)
        return datetime.fromtimestamp(used_at, UTC) if used_at else key.last_used_at

    def save_uses(self) -> None:
        if not (uses := self._unsaved_uses.copy()):
            return
        is_later = or_(Key.last_used_at.is_(None), Key.last_used_at < bindparam("used_at"))
        statement = update(Key).where(Key.id == bindparam("key_id"), is_later)
        rows = [  # sorted, so that replicas lock rows in the same order
            {"key_id": key_id, "used_at": datetime.fromtimestamp(used_at, UTC)}
            for key_id, used_at in sorted(uses.items())
        ]
        with self._db.write() as session:
            session.connection().execute(statement.values(last_used_at=bindparam("used_at")), rows)
        for key_id, used_at in uses.items():
            if self._unsaved_uses.get(key_id) == used_at:
                self._unsaved_uses.pop(key_id, None)

    def _find_by_digest(self, digest: str) -> Caller | None:
        caller = self._callers.get(digest)
        is_expired = caller and caller.expires_at and caller.expires_at <= datetime.now(UTC)
        return None if is_expired else caller

    def _apply_change(self, key: Key) -> None:
        if key.revoked_at:
            self._callers.pop(key.digest, None)
        else:
            self._callers[key.digest] = Caller(
                key.id, key.digest, Role(key.role), key.site, key.name, key.rate_per_s, key.expires_at
            )
        self._revision = max(self._revision, key.revision)
