"""The manual against the product."""

import re
import subprocess
import sys

from portal.checkout import ROOT

# gunicorn reads this one itself.
NOT_IN_SETTINGS = {"WEB_CONCURRENCY"}
PRINT_WHAT_SETTINGS_READ = """
import os, sys

class Environment(dict):
    def get(self, name, default=None):
        if "portal/settings" in sys._getframe(1).f_code.co_filename:
            print(name)
        return super().get(name, default)

os.environ = Environment()
import portal.settings
"""


def test_the_configuration_page_lists_exactly_the_variables_that_are_read():
    read = subprocess.check_output([sys.executable, "-c", PRINT_WHAT_SETTINGS_READ], cwd=ROOT, text=True)
    first_cells = re.findall(r"^\| ([^|]+)", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)
    listed = re.findall(r"`([A-Z_]+)`", " ".join(first_cells))
    assert sorted(listed) == sorted({*read.split(), *NOT_IN_SETTINGS})


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    links = [
        (page, page.parent / (file or page.name), anchor)
        for page in [
            ROOT / "README.md",
            ROOT / "CHANGELOG.md",
            *ROOT.glob("docs/*.md"),
            *ROOT.glob("benchmarks/*.md"),
        ]
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    broken = [
        (page.name, target.name, anchor)
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_path_that_the_architecture_names_exists():
    paths, folder = [], ROOT
    for line in (ROOT / "docs/architecture.md").read_text().splitlines():
        # A table that is headed "In `portal/`" names what is in that folder.
        if heading := re.match(r"\| In `(.+?)`", line):
            folder = ROOT / heading[1]
            continue
        if not line.startswith("|"):
            folder = ROOT
        paths += [folder / name for name in re.findall(r"`([\w.]+/[\w./]*|\w+\.(?:py|toml))`", line)]
    assert ROOT / "governance/brain" in paths
    assert [path for path in paths if not path.exists()] == []
