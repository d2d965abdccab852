"""The guardian's alerts. Each is derived from the mirror's present state, and raised once by its key."""
