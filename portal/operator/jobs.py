"""Advice and long runs. Each job imports its work late, to keep a worker's start quick."""

from celery import shared_task

QUEUE = "background"


@shared_task(queue=QUEUE)
def do_open_runs() -> None:
    from portal.operator import runs

    runs.do_open_runs()


@shared_task(queue=QUEUE)
def count_decisions() -> None:
    from governance.advice import figures

    figures.count_decisions()


@shared_task(queue=QUEUE)
def band_deliveries() -> None:
    from governance.advice import bands

    bands.band_deliveries()


@shared_task(queue=QUEUE)
def label_tasks() -> None:
    from governance.advice import kinds

    kinds.label_tasks()


@shared_task(queue=QUEUE)
def grade_recoveries() -> None:
    from decisions.advice.points.database import stored_layer

    stored_layer().grade_due()
