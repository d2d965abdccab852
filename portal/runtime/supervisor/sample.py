"""The two children that `--empty` leaves out: `history`, and `workers URL`."""

import sys
import threading

import django

if __name__ == "__main__":
    django.setup()
    from governance.chain.network import current_network

    if sys.argv[1] == "history":
        from portal.practice.history.making import make

        make(current_network())
    else:
        from portal.practice import workers

        workers.run(current_network(), sys.argv[2], threading.Event())
