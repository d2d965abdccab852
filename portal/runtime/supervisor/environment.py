"""What each child is told. A keystore and its password reach only the process that signs with it."""

import os
import sys
from dataclasses import dataclass, field

from portal.checkout import IS_CHECKOUT, ROOT

# Each prefix covers the keystore's variable and its password's.
WORKER_SECRETS = ("BRAIN_KEYSTORE", "HOUSE_KEYSTORE")
FOLLOWER_SECRETS = ("WATCHER_KEYSTORE",)
# Only `up` may name a practice judge, and only for the practice network.
NEVER_INHERITED = (*WORKER_SECRETS, *FOLLOWER_SECRETS, "KEYSTORE_PASSWORD", "PRACTICE_JUDGE_URL")


def python(module: str, *arguments: str) -> list[str]:
    """With -P, nothing in the user's current folder can stand in for one of our modules."""
    return [sys.executable, "-P", "-m", module, *arguments]


@dataclass
class Environment:
    exported: dict[str, str] = field(default_factory=dict)

    def export_unless_set(self, name: str, value: str) -> str:
        self.exported[name] = os.environ.get(name) or value
        return self.exported[name]

    def for_child(self, secrets: tuple[str, ...] = ()) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(secrets) or not name.startswith(NEVER_INHERITED)
        }
        # On macOS a forked process otherwise aborts when it first looks up the system's proxies.
        fixed = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES", "PYTHONUNBUFFERED": "1"}
        if IS_CHECKOUT:
            fixed["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), inherited.get("PYTHONPATH")]))
        return inherited | fixed | self.exported
