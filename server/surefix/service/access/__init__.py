"""Roles, API keys, pairing codes and rate limits."""
