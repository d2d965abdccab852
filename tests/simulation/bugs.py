"""Bugs that version 0.1.0 had. `--put-back NAME` plants one in the product, and the run must then fail."""

from unittest.mock import patch


def blind_to_forgeries():
    """Any decision made with the brain's key passed for the brain's own."""
    from governance import provenance

    patch.object(provenance, "signed_here", set).start()


def trusts_its_clock():
    """Deadlines went by this machine's clock whenever it was ahead, and what was put off stayed put off."""
    from governance.chain.clock import ChainClock
    from governance.scheduling.clock import ClockWatch

    patch.object(ChainClock, "offset", property(lambda clock: 0)).start()
    patch.object(ClockWatch, "step", lambda watch: None).start()


def no_turns():
    """Jobs were taken by their deadlines alone, whoever they were for."""
    from governance.scheduling.turns import Rotation

    in_turns = Rotation.in_order
    patch.object(Rotation, "in_order", lambda *given: in_turns(*given).order_by("deadline")).start()


BUGS = {each.__name__.replace("_", "-"): each for each in (blind_to_forgeries, trusts_its_clock, no_turns)}
