"""Every check that needs only the record. A verifier that also has the chain adds its own to the list."""
