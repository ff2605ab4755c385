"""The engine's data types: scans, readings, places, fixes and the limits on input."""
