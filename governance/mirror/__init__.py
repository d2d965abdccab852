"""Logs become events, and events become models."""
