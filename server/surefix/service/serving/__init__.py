"""Answering locate requests from the models that are loaded in memory."""
