"""The operator's pages. All are for staff only."""
