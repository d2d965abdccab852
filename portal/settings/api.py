"""The JSON API, and how often one client may ask for anything."""

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import env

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
for _name, _limit in env.dict("RATE_LIMITS", default={}).items():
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
