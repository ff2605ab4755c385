"""Filters that follow one phone through successive scans."""
