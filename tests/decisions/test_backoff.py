from decisions.backoff import backoff


def test_the_wait_doubles_up_to_its_limit():
    assert [backoff(retries, first=2, longest=10) for retries in (0, 1, 2, 3, 10**6)] == [2, 4, 8, 10, 10]


def test_the_wait_is_a_quarter_of_the_time_left_at_most_until_the_deadline_has_passed():
    waits = [backoff(9, first=1, longest=300, time_left=left) for left in (9_000, 188, 2, 0, -1)]
    assert waits == [300, 47, 1, 1, 300]
