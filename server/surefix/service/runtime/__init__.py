"""Settings, logs, TLS, storage and backups of a server process."""
