"""Celery. Messages only wake workers: what is due lives in the database."""
