"""Calls behind the timelock."""
