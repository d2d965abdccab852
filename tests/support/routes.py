"""Every URL that the URL map can make from some values, so that a sweep also covers routes added later."""

import re
from itertools import product

from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize


def _routes(patterns, prefix=""):
    for entry in patterns:
        pattern = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, pattern)
        else:
            yield pattern


def every_route():
    """Each route's pattern, its path with `%(name)s` for each parameter, and the parameters' names."""
    for pattern in _routes(get_resolver().url_patterns):
        for form, names in normalize(pattern):
            yield pattern, form, names


def every_url(values, **named):
    """Each route with each choice of the values that it takes. A parameter in `named` takes only those."""
    urls = set()
    for pattern, form, names in every_route():
        for choice in product(*(named.get(name, values) for name in names)):
            path = form % dict(zip(names, choice, strict=True))
            if re.match(pattern, path):
                urls.add(f"/{path}")
    return sorted(urls)
