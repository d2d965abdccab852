"""The JSON API. It serves what the pages show, from the same functions."""
