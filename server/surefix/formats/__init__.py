"""Scan files, model files and GeoJSON."""
