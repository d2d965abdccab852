"""Takes one task to any status, for tests of the board."""

STEPS = {
    "open": lambda market, task: None,
    "hired": lambda market, task: market.hire(task, market.worker),
    "submitted": lambda market, task: market.submit(task),
    "graded": lambda market, task: market.grade(task, yes=False),
    "disputed": lambda market, task: market.dispute(task),
    "ruled": lambda market, task: market.rule(task, yes=False),
    "appealed": lambda market, task: market.appeal(task),
    "overturned": lambda market, task: market.rule(task, yes=True),
}


def task_that_is(market, status, **post):
    """A staked worker's task, which is rejected at every stage until the appeal. Each step takes a minute."""
    market.enrol()
    task = market.post(**post)
    for name, step in STEPS.items():
        step(market, task)
        if name == status:
            return task
        market.skip(60)
    raise AssertionError(status)


def finalize(market, task):
    return market.send(market.board.call("finalize", task))
