from itertools import product

from decisions.questions.hire import is_proven
from decisions.questions.standing import Results

COUNTS = list(product(range(7), repeat=2))


def test_on_house_tasks_alone_the_rule_is_the_protocols():
    for passed, failed in COUNTS:
        assert Results(passed, failed, passed, failed).is_proven == is_proven(passed, failed)


def test_no_number_of_posters_refunds_unproves_a_worker_that_passes_house_tasks():
    assert Results(3, 10_000, 3, 2, 9_998).is_proven
    assert Results(50, 10_000, 0, 0, 10_000).is_doubted


def test_work_that_a_worker_posts_for_itself_cannot_outweigh_a_retest():
    assert not Results(500, 506, 3, 6, 500).is_proven


def test_passes_needed_is_the_fewest_that_prove_it():
    for (passed, failed), (paid, refunded) in product(COUNTS, COUNTS):
        needed = Results(passed + paid, failed + refunded, passed, failed).passes_needed
        after = [Results(passed + paid + more, failed + refunded, passed + more, failed) for more in range(9)]
        assert [each.is_proven for each in after].index(True) == needed
