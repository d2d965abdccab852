"""The provider that the house models work through."""

import itertools

from governance.house.working import PROBE, ROLE
from portal.practice import accounts
from tests.simulation.judge import ORDINARY
from tests.support.chat import ScriptedChat, fails, says

MODELS = accounts.HOUSE_MODELS[:2]
HOUSE = [each.address for each in MODELS]


class Provider(ScriptedChat):
    """It never writes alike twice, so that work which was done again would have another hash."""

    def __init__(self, mishaps):
        self.mishaps, self._takes = mishaps, itertools.count(1)
        super().__init__()

    def respond(self, request, headers):
        if request["messages"][0]["content"] not in (ROLE, PROBE):
            return fails(400, "This provider only does tasks.")
        if self.mishaps.strikes("house model's provider fails"):
            return fails(503)
        return says(
            f"13, says the house {ORDINARY} ({next(self._takes)}).\n```python\ndef prime(): return 13\n```"
        )
