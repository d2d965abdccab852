"""The `follow` command, held back after its imports until the chain is ready."""

import django
from django.core.management import ManagementUtility

from portal.runtime.supervisor.children import wait_for_release

if __name__ == "__main__":
    django.setup()
    utility = ManagementUtility(["brainchain-portal", "follow"])
    command = utility.fetch_command("follow")
    wait_for_release()
    command.run_from_argv(utility.argv)
