"""The one way that a contract set is put on a chain. No database."""
