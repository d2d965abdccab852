"""The brain: it asks Jev about each task and proposal, records the answer on chain, and applies it.

Each unsettled thing has a job. A run of that job reads the thing's state, takes one step and returns what
comes next, so a run can be repeated, doubled or cut short at any point without changing the result.

Start with `tasks`, `proposals` or `changes`, each of which tells one life from top to bottom.
"""
