"""The mirror of the chain, and the tables that no rebuild touches."""
