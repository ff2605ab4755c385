"""Inverting a radio map: from the readings of one scan to a posterior over its cells."""
