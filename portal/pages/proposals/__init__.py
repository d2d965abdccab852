"""Bonded proposals, workers' applications and the operator's own motions."""
