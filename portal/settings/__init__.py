"""Settings, one module a topic. `docs/configuration.md` lists the environment variables."""

from portal.settings.alerts import *
from portal.settings.api import *
from portal.settings.chat import *
from portal.settings.core import *
from portal.settings.house import *
from portal.settings.judges import *
from portal.settings.logs import *
from portal.settings.network import *
from portal.settings.queue import *
from portal.settings.web import *
