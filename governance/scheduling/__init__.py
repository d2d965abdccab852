"""The one way in which background work is claimed.

Due work lives in the database, and a Celery message only tells a worker to check for it.

`leases` gives a row to one worker at a time. `jobs` runs the brain's jobs and schedules their next runs.
`triggers` makes jobs due when the mirror changes, and `waking` tells Celery's workers.
`turns` shares the workers among accounts. `clock` makes everything due when a clock goes back.
"""
