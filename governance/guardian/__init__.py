"""What the guardian needs to stop a bad change in time. Nothing here needs Celery or Jev.

desk, flags, addresses         each pending change, and what is suspicious about it
snapshots                      the pending changes, read from the getters while the mirror is behind
simulation                     what each would do if it ran
announcer                      raises the alerts that change_alerts and market_alerts describe
veto                           the ways to veto
stops, watcher                 the automatic vetoes and pauses, and the key that sends them
"""
