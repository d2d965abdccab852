import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
application = get_wsgi_application()

from portal.startup import Process, require_fit_to_start  # noqa: E402 - it needs Django set up

require_fit_to_start(Process.WEB)
