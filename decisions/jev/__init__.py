"""The one client for System One, the API through which Jev is asked."""
