"""Fingerprinting methods that give a point and no likelihood."""
