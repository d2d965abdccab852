"""Decision points: places where Jev may be asked instead of a fixed rule. None of them moves money.

Only `database` imports Django models, so `work` can use the rest with a state folder.
"""
