"""Signing in, with a wallet or as staff."""
