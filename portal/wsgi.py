import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from portal import collector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
application = get_wsgi_application()

from portal.runtime.startup import Process, require_fit_to_start  # noqa: E402 - it needs Django set up

require_fit_to_start(Process.WEB)

# Otherwise the first request imports every page, and now and then one waits 0.1 s while the collector walks
# all that was imported.
import_module(settings.ROOT_URLCONF)
import_module("eth_abi.abi")
collector.calm()
