"""The decision log, and each decision with its record."""
