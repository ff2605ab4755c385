"""Scan tables and the readers that produce them."""
