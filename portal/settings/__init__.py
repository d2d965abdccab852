"""Settings, one module a topic. `docs/configuration.md` lists the environment variables."""

from portal.settings.core import *
from portal.settings.queue import *
from portal.settings.services import *
from portal.settings.web import *
