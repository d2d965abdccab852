"""Python's garbage collector, in the processes that live long."""

import gc

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def calm() -> None:
    """Call it after the imports, so that it never walks them again.

    By default it takes a quarter of a long read of the chain, looking again and again at live rows.
    """
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
