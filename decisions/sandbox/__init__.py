"""Runs delivered code, and a brief's checks and schema, where they can reach nothing."""
