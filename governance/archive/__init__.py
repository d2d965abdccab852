"""Briefs, results, records and constitutions: where they are kept, and who may see them."""
