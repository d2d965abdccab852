"""Questions and records for tests, made by the real builders from scripted probabilities."""

from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText, ProposalText
from decisions.jev.answers import Reply, read_answers
from decisions.jev.endpoints import Provider
from decisions.questions.change import application_question, change_question
from decisions.questions.hire import Offer, hire_question
from decisions.questions.question import NAME
from decisions.questions.work import grade_question, ruling_question
from decisions.records.publishing import build_record
from tests.support.system_one import MODEL, wire_answer

BRIEF = Brief("Sum", "Add 2 and 2.", ("Right and clear", "Right", "Wrong"), 1)
WORKER = "0x5aaeb6053f3e94c9b9a09f33669435e7ef1beaed"
BOARD = "0xfb6916095ca1df60bb79ce92ce3ea74c37c5d359"
CALL = {"target": BOARD, "function": "setFee", "args": [100]}
CONSTITUTION = {"version": 1, "rules": ["Keep fees low."]}
HOUSE_PRICES = {"claude": 400_000, "gpt": 350_000, "gemini": 250_000, "grok": 300_000, "deepseek": 100_000}
HOUSE_OFFERS = [Offer(name, price) for name, price in HOUSE_PRICES.items()]


def a_hire(*workers, house_task=False, excluded=None):
    offers = [*HOUSE_OFFERS, *workers]
    return hire_question(BRIEF, 1_000_000, offers, house_task=house_task, as_of_block=12, excluded=excluded)


def a_grade(*evidence, result="4", **options):
    return grade_question(BRIEF, result, *evidence, **options)


def a_ruling(*evidence, result="4", by_poster=False, accepted=False):
    return ruling_question(BRIEF, result, *evidence, by_poster=by_poster, accepted=accepted)


def a_change(call=CALL):
    return change_question(call, {"fee": 300}, ProposalText("Lower the fee", "It is high."), CONSTITUTION)


def an_application():
    stakes = {"stake": 1500 * 10**18, "minimum_stake": 1000 * 10**18, "token": "BRAIN", "decimals": 18}
    text = ApplicationText("Adder", "I add numbers.")
    return application_question(text, board=BOARD, worker=WORKER, price=200_000, **stakes)


def reply_to(question, script=None):
    """`script` is anything that the scripted server takes."""
    answer = wire_answer(question.request.as_json()["questions"][NAME], script)
    return Reply(read_answers(question.request, {NAME: answer}), MODEL, Provider.CUSTOM)


def record_of(question, script=None, subject=7, **opinions):
    return build_record(question, question.conclude(reply_to(question, script), **opinions), subject)
