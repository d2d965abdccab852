"""A stand-in for Jev on the practice network. It decides from facts in the request, or is unsure."""
