"""Wallet actions. Each is a form, a plan in words, and steps for the user's own wallet to sign."""
