"""Python's garbage collector, in the processes that live long."""

import gc


def collect_less_often(objects_between_collections: int = 20_000) -> None:
    """Make the garbage collector run seldom, and pass over what exists now.

    Call it after the imports, so that it never walks them again.

    By default it runs every 700 objects, and so keeps walking the live rows of one page or write.
    """
    gc.freeze()
    gc.set_threshold(objects_between_collections)
