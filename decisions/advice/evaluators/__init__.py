"""Evaluators: rubrics that score any output. They are advice, and the chain acts on none of it."""
