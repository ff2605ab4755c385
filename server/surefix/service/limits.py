"""Stated limits of the server, beside those of the engine."""

ID_PATTERN = (
    r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"  # of sites, surveys and batches: safe in a URL and a file name
)
MAX_NAME_LENGTH = 200
MAX_SCANS_PER_REQUEST = 10_000  # hours of scanning; the response is about 4 MB
MAX_READINGS_PER_REQUEST = 500_000  # an hour in a shopping centre; about 150 MB once decoded
MAX_MESSAGE_BYTES = 256 << 10  # of a JSON body that holds no scan
MAX_SCAN_BYTES = 2 << 20  # 4,096 readings with every field filled in and indented
MAX_BATCH_BYTES = 48 << 20  # MAX_READINGS_PER_REQUEST passive readings of about 100 bytes
MAX_FILE_BYTES = 2 << 30  # a million scans as plain CSV
MAX_ZONES = 5000  # in one site
MAX_ZONES_BYTES = 4 << 20  # of zones in one request
MAX_ENROLMENT_USES = 100_000  # a large venue's visitors; each key takes about 500 bytes in every replica
MAX_LIFETIME_DAYS = 3660  # of a code or of the keys that it gives; ten years
DEFAULT_ENROLMENT_DAYS = 30
SECONDS_PER_DAY = 86_400
MAX_AP_OVERRIDES = 20_000  # several generations of the 4,000 BSSIDs of a shopping centre
MAX_TRACK_TOKEN_LENGTH = 11_000  # 8 KiB in base64
MAX_DEVICES_PER_KEY = 2000  # whose state or offsets are kept; more phones should enrol for keys of their own
MAX_DEVICE_BYTES_PER_KEY = 16 << 20  # of device state in one process; it grows with the site's AP count
MAX_DEVICE_BYTES_PER_SITE = 512 << 20  # beyond it, the least recently used keys lose their device state
MAX_AP_POSITIONS = 10_000  # in one site; a large airport has about 3,000 APs
MAX_AP_FILE_BYTES = 2 << 20  # MAX_AP_POSITIONS rows of about 200 bytes
