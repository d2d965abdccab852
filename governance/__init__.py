"""The chain, and what happens on it."""
