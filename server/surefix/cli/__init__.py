"""The `surefix` command."""
