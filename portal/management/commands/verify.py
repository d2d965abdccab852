import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from decisions.canonical import MAX_RECORD_BYTES
from decisions.documents.brief import Brief
from decisions.records.verdicts import CheckStatus, OutageCause, Verdict
from decisions.records.verification import Verification, verify_record
from governance.audit.checks import verify
from governance.audit.facts import DecisionFacts
from governance.audit.rerun import published_tests, rerun
from governance.chain.network import current_network
from portal.management import decision_options
from portal.management.base import BadInput, NegativeResult, PortalCommand, read_file

_WORST_FIRST = (Verdict.MISMATCH, Verdict.UNVERIFIED, Verdict.WITHHELD, Verdict.MATCH)


class Command(PortalCommand):
    help = "Check a decision against the chain, or a record alone, and print each check and a verdict."

    def add_arguments(self, parser: ArgumentParser) -> None:
        decision_options.add(parser, required=False)
        parser.add_argument("--all", action="store_true", help="every decision, of every set or of --set")
        parser.add_argument("--file", type=Path, metavar="RECORD", help="a record, checked with no network")
        parser.add_argument("--payload-hash", metavar="H", help="the record's hash, as the chain has it")
        parser.add_argument("--input-hash", metavar="H", help="the request's hash, as the chain has it")
        parser.add_argument("--rerun", action="store_true", help="run public work through the sandbox again")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if sum(map(bool, (options["id"], options["all"], options["file"]))) != 1:
            raise BadInput("Give one of these: a decision's number, --all or --file.")
        if not options["file"] and (options["payload_hash"] or options["input_hash"]):
            raise BadInput("--payload-hash and --input-hash go with --file. Otherwise the chain gives them.")
        try:
            verdict = self.verify_all(options) if options["all"] else self.verify_one(options)
        except decision_options.NodeOutage as outage:
            verdict = self.show(Verification((outage.check,)))
        if verdict is Verdict.MISMATCH:
            raise NegativeResult("A record failed a check.")
        if verdict is Verdict.UNVERIFIED:
            raise NegativeResult("A check could not be made.")

    def verify_one(self, options: dict[str, Any]) -> Verdict:
        if not options["file"]:
            return self.show(_verified(decision_options.facts_of(options), options))
        verification = verify_record(
            read_file(options["file"], MAX_RECORD_BYTES),
            payload_hash=_hash("--payload-hash", options["payload_hash"]),
            input_hash=_hash("--input-hash", options["input_hash"]),
            # With no chain to ask, a record that looks withheld is reported as that, and never as a match.
            may_be_withheld=True,
        )
        return self.show(verification.plus(rerun(verification)) if options["rerun"] else verification)

    def verify_all(self, options: dict[str, Any]) -> Verdict:
        counts, causes, listed = Counter[Verdict](), Counter[OutageCause | None](), []
        for facts in decision_options.all_facts(options):
            found, number, contracts = _verified(facts, options), facts.decision.number, facts.contracts
            counts[found.verdict] += 1
            causes[found.cause] += 1
            if options["json"]:
                listed.append({"id": number, "board": contracts.board.address, **found.as_json()})
                continue
            self.say(
                f"{found.verdict:<11} decision {number} of set {contracts.release}, {facts.decision.stage}"
            )
            for check in found.checks:
                if check.status in (CheckStatus.FAIL, CheckStatus.UNAVAILABLE):
                    self.say(f"{'':<11} {check.name}: {check.sentence}")
        verdict = next((each for each in _WORST_FIRST if counts[each]), Verdict.MATCH)
        unverified = {cause: causes[cause] for cause in OutageCause if causes[cause]}
        self.report(
            {
                "verdict": verdict,
                "counts": {each: counts[each] for each in Verdict},
                "unverified": unverified,
                "decisions": listed,
            },
            ", ".join(f"{counts[each]:,} {each}" for each in Verdict),
            *(f"{count:,} unverified: {cause.label}" for cause, count in unverified.items()),
            f"verdict: {verdict}",
        )
        return verdict

    def show(self, verification: Verification) -> Verdict:
        width = max(len(check.name) for check in verification.checks)
        lines = (f"{each.status:<11} {each.name:<{width}}  {each.sentence}" for each in verification.checks)
        self.report(verification.as_json(), *lines, f"verdict: {verification.verdict}")
        return verification.verdict


def _verified(facts: DecisionFacts, options: dict[str, Any]) -> Verification:
    found = verify(facts)
    if not options["rerun"]:
        return found
    brief = facts.brief if isinstance(facts.brief, Brief) else None
    return found.plus(rerun(found, brief, published_tests(facts, current_network())))


def _hash(option: str, typed: str | None) -> str | None:
    if typed is None:
        return None
    digits = typed.strip().lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise BadInput(f"{option} must be 0x and 64 hex digits.")
    return f"0x{digits}"
