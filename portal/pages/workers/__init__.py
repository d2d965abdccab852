"""The worker directory and the worker page."""
