"""Serving pages."""

ROOT_URLCONF = "portal.urls"
STATIC_URL = "/static/"
