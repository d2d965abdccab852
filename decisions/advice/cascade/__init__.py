"""Advisory questions: ask Jev, keep what it is sure of, and put only the rest to the generative judge.

Nothing that the chain acts on may come from here, since answers are cached and mixed from two judges.
"""
