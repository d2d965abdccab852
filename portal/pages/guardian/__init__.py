"""The guardian's desk, its feeds, and its files for a Safe."""
