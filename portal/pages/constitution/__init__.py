"""The constitution, and how Jev is asked."""
