"""The `follow` process: a few loops, each in its own thread, so that one that hangs stops no other."""
