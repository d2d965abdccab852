import json
from argparse import ArgumentParser
from typing import Any

from decisions.documents import result
from decisions.documents.brief import MAX_READ_BYTES, Brief, BriefError
from decisions.jev import size
from decisions.questions.work import grade_question
from decisions.sandbox.build import is_built
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import SandboxFailure, find
from decisions.text import reveal
from portal.management.base import BadInput, NegativeResult, PortalCommand, read_file


class Command(PortalCommand):
    help = "Run a result through the sandbox, and print what Jev would be asked to grade. Asks nobody."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--brief", required=True, metavar="FILE", help="the brief, as JSON")
        parser.add_argument("--result", required=True, metavar="FILE", help="the work, as UTF-8 text")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            brief = Brief.parse(read_file(options["brief"], MAX_READ_BYTES))
            text = result.decode(read_file(options["result"], result.MAX_BYTES))
        except (BriefError, result.ResultError) as error:
            raise BadInput(str(error)) from None
        if not is_built() and (brief.language == "python" or result.python_code(text)):
            self.stderr.write("Building the sandbox, which is done once and takes up to a minute...")
        try:
            findings, defect = find(brief, text), brief_defect(brief)
        except SandboxFailure as failure:
            raise BadInput(f"{failure} This says nothing about the work.") from None
        evidence = findings.evidence
        request = grade_question(brief, text, evidence).request
        report = {
            "request": request.as_json(),
            "inputHash": request.input_hash,
            "checks": evidence.checks,
            "shape": evidence.shape,
            "reason": findings.reason,
            "defect": defect,
        }
        if options["json"]:
            self.say_json(report)
        else:
            self.say(f"checks: {evidence.checks or 'none'}\nshape: {evidence.shape or 'none'}")
            if run := evidence.execution:
                self.say("\n".join(filter(None, (f"run: {run.outcome}", run.error))))
            self.say(f"inputHash: {report['inputHash']}")
            self.say(f"request: {json.dumps(report['request'], indent=2, ensure_ascii=False)}")
        for warning in (
            defect and f"Nobody would be hired. {defect}",
            (brief.tests_seal or brief.key_seal) and "What the brief seals was not tried.",
            not size.fits(request) and "This may be too long for Jev to read, and would then not be graded.",
        ):
            if warning:
                self.stderr.write(reveal(warning))
        if findings.reason:
            raise NegativeResult(f"This work would be refused, whatever Jev says. {reveal(findings.reason)}")
