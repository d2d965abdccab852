"""The guardian's desk: the review of each queued change, its alerts, and the ways to veto it.

Nothing here needs Celery or Jev. Only the modules that say so read the node.
"""
