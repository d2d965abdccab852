"""The pages, with a package for each area."""
