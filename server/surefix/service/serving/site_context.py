"""What a served site needs beside its model, and keeps across a model switch."""

import asyncio
from collections.abc import Callable
from typing import Any

from surefix.engine.data.fixes import Fix
from surefix.service.access.key_cache import KeyCache
from surefix.service.runtime.shared_cache import SharedCache
from surefix.service.serving.device_offsets import OffsetStore
from surefix.service.serving.ranging_stats import RangingStats
from surefix.service.serving.site_identity import SiteIdentity
from surefix.store.database import Database

type RecordFix = Callable[[str, str, Fix, dict[str, Any]], None]  # key id, share_as, fix, its message


class SiteContext:
    def __init__(
        self,
        site: SiteIdentity,
        db: Database,
        shared_cache: SharedCache,
        key_cache: KeyCache,
        record_fix: RecordFix,
    ) -> None:
        self.site, self.db, self.shared_cache, self.key_cache = site, db, shared_cache, key_cache
        self.record_fix = record_fix
        self.ranging = RangingStats(shared_cache, site.uid)
        self.offsets = OffsetStore(db, site)
        self.sync_lock = asyncio.Lock()
        self.used_at = float("-inf")  # time.monotonic() of the last fix
