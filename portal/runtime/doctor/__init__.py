"""Checks every setting and service, and says what to fix. It changes nothing, and shows no secret."""
