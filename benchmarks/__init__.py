"""`./run bench`: the speed targets, measured through the real processes. None of this runs in CI."""
