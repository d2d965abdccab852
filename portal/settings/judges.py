"""Jev, and the generative models."""
