import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
application = get_wsgi_application()

from portal.runtime.startup import Process, require_fit_to_start  # noqa: E402 - it needs Django set up

require_fit_to_start(Process.WEB)

# Otherwise the first request imports every page.
import_module(settings.ROOT_URLCONF)
import_module("eth_abi.abi")
# Otherwise the garbage collector walks all that was imported during one long list in ten, and the p95 of a
# page of 200 changes is 160 ms of CPU time in place of about 50, which is the target.
gc.freeze()
