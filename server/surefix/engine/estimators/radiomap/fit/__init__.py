"""Fitting a radio map to a survey."""
