"""The fix pipeline, and what it learns from live scans about devices and APs."""
