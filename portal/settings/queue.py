"""Celery. Messages only wake workers: what is due lives in the database."""

from typing import Any

from portal.settings import environment as env

# Each queue has its own worker, so that slow code or a long evaluation delays no other decision.
QUEUE_THREADS = {
    "brain": env.count("QUEUE_BRAIN_THREADS", 32),
    "sandbox": env.count("QUEUE_SANDBOX_THREADS", 3),
    "background": env.count("QUEUE_BACKGROUND_THREADS", 8),
}

# On a practice network, the brain gets its judges and house tasks from this class.
PRACTICE_SOURCES = "portal.practice.sample.SampleSources"

BROKER_DIR = env.DATA_DIR / "broker"
CELERY_BROKER_URL = env.text("BROKER_URL")
if not CELERY_BROKER_URL:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "portal.runtime.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"folder": str(BROKER_DIR)}
    # With a limit, a worker on a polled broker that has reached it waits for its next poll to end.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10}

CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "brain"
CELERY_TASK_IGNORE_RESULT = True
# Celery otherwise opens a new database connection for every message. `portal.celery` drops broken ones.
CELERY_DB_REUSE_MAX = 10**9
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_DISABLE_RATE_LIMITS = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_REDIRECT_STDOUTS = False

# Kept in memory: a schedule file would hold nothing that matters, and kill -9 can corrupt it.
CELERY_BEAT_SCHEDULER = "portal.runtime.beat:Scheduler"
# Give each entry `"options": {"expires": ...}`, so that ticks do not pile up behind busy workers.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    # `follow` wakes workers as soon as work is due. These make up for any message that is lost.
    f"run_due_jobs-{queue}": {
        "task": "governance.jobs.run_due_jobs",
        "schedule": 5,
        "args": [queue],
        "options": {"queue": queue, "expires": 5},
    }
    for queue in QUEUE_THREADS
}
CELERY_BEAT_SCHEDULE |= {
    job: {
        "task": f"portal.operator.jobs.{job}",
        "schedule": every,
        "options": {"queue": "background", "expires": every},
    }
    for job, every in {
        "do_open_runs": 5,
        "band_deliveries": 3,
        "count_decisions": 5,
        "label_tasks": 15,
        "grade_recoveries": 30,
    }.items()
}
