from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from portal.management.base import NegativeResult, PortalCommand
from portal.runtime.doctor import examine
from portal.runtime.doctor.findings import Level


class Command(PortalCommand):
    help = "Check every setting and service, and say what to fix. It asks the judge one tiny question."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        findings = []
        for finding in examine():
            findings.append(finding)
            if not options["json"]:
                self.say(f"{finding.level:<8} {finding.name:<12} {finding.sentence}")
                if finding.fix:
                    self.say(f"{'':<21} Fix: {finding.fix}")
        problems = [finding.name for finding in findings if finding.level is Level.PROBLEM]
        if options["json"]:
            self.say_json({"ok": not problems, "findings": list(map(asdict, findings))})
        if problems:
            raise NegativeResult(f"To fix: {', '.join(problems)}.")
