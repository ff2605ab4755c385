"""The limit on gzip expansion, for scan files and request bodies alike."""

MAX_EXPANSION = 200  # gzip shrinks real scans 5 to 60 times, and one repeated byte 1,000 times
_EXEMPT_BYTES = 16 << 20  # so little data does no harm, however well it compresses


def exceeds_expansion_limit(compressed_bytes: int, expanded_bytes: int) -> bool:
    return expanded_bytes > max(_EXEMPT_BYTES, MAX_EXPANSION * compressed_bytes)
