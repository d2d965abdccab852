"""Serving pages and the API. Whatever depends on the public address follows from PORTAL_URL."""

import hashlib
from importlib.metadata import version
from urllib.parse import urlsplit

from django.contrib.messages import constants as levels
from django.core.exceptions import ImproperlyConfigured

from portal.settings import environment as env
from portal.settings.core import DEBUG
from portal.settings.services import PORTAL_URL

ROOT_URLCONF = "portal.urls"
WSGI_APPLICATION = "portal.wsgi.application"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    # Above WhiteNoise, so that static files are compressed too and need no build step.
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "portal.api.middleware.finish_api_responses",
    "portal.web.throttling.limit_requests",
    "portal.web.throttling.limit_uploads",
    "governance.chain.pacing.page_priority",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "portal.web.errors.DatabaseDown",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [env.ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.web.context.chain",
                "portal.web.context.navigation",
            ],
            "libraries": {"practice": "portal.practice.templatetags"},
            "builtins": [
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "portal.templatetags.components",
                "portal.templatetags.values",
            ],
        },
    }
]
FORM_RENDERER = "portal.web.forms.FormRenderer"
CSRF_FAILURE_VIEW = "portal.web.errors.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
MESSAGE_TAGS = {
    levels.INFO: "tone-info",
    levels.SUCCESS: "tone-good",
    levels.WARNING: "tone-warn",
    levels.ERROR: "tone-bad",
}

# The address of every static file changes when any of them does, so browsers may keep them for good.
STATICFILES_DIRS = [env.ASSETS_DIR / "static"]
_files = [file.read_bytes() for file in sorted(STATICFILES_DIRS[0].rglob("*")) if file.is_file()]
_fingerprint = hashlib.sha256(b"\0".join([version("django-htmx").encode(), *_files])).hexdigest()[:10]
STATIC_URL = f"/static/{_fingerprint}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 86_400

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],  # wallets announce their icons as data: URIs
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# JSON can spend six bytes on each byte of a 100,000-byte result. Uploaded files are not counted here.
DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
DATA_UPLOAD_MAX_NUMBER_FILES = 4
UPLOAD_MAX_SIZE = 110_000_000  # the largest dataset, and the form around it

_address = urlsplit(PORTAL_URL)
_host = _address.hostname or ""
_https = _address.scheme == "https"
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_address.scheme}://{_address.netloc}"]

# Browsers share cookies between the ports of a host, so two installs would sign each other's readers out.
_cookie = f"{'__Host-' * _https}portal{_address.port or ''}"
SESSION_COOKIE_NAME = f"{_cookie}-session"
CSRF_COOKIE_NAME = f"{_cookie}-csrf"
CSRF_COOKIE_HTTPONLY = True

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_REDIRECT_EXEMPT = ["^health$"]
SECURE_HSTS_SECONDS = 365 * 86_400 if _https else 0
# HSTS for subdomains, and preloading, would bind other sites of the operator's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]


# Requests a minute from one client. Every request is a `read` or a `write`, and some count for more.
RATE_LIMITS = {
    "read": 6_000,
    "write": 1_200,
    "upload": 300,
    "sign-in": 60,
    "simulate": 300,
    "preview": 120,
    "advice": 60,
    "export": 30,
}
for _item in env.items("RATE_LIMITS"):
    _name, _, _limit = _item.partition("=")
    if _name.strip() not in RATE_LIMITS or not _limit.strip().isdecimal():
        raise ImproperlyConfigured(
            f"Write RATE_LIMITS like read=6000,export=30. The names are {', '.join(RATE_LIMITS)}."
        )
    RATE_LIMITS[_name.strip()] = int(_limit)

PROXY_COUNT = env.count("PROXY_COUNT", 0, least=0)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "portal.api.policies.AlwaysJson",
    "DEFAULT_FILTER_BACKENDS": ["portal.api.queries.StrictFilters"],
    "DEFAULT_PAGINATION_CLASS": "portal.api.queries.CursorPages",
    "DEFAULT_PARSER_CLASSES": ["portal.api.policies.CheckedJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "portal.api.schema.Schema",
    "DEFAULT_THROTTLE_CLASSES": ["portal.api.policies.ScopedThrottle"],
    "EXCEPTION_HANDLER": "portal.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
    # Text from the chain may hold half a surrogate pair, which only an escape can carry.
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "BrainChain portal API",
    "DESCRIPTION": "Everything that the portal's pages show, and an unsigned transaction for every action.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "GET_LIB_DOC_EXCLUDES": "portal.api.schema.undocumented",
    "SORT_OPERATIONS": False,
    # Choices stay beside their field, so two fields of one name need not agree on them.
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
