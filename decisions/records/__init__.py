"""Decision records: their canonical form, hashes, withholding and checks."""
