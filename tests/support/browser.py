"""Real Chromium, and the checks that every page must pass in it."""

import shutil
from importlib.resources import files

PHONE = {"width": 375, "height": 740}
DESKTOP = {"width": 1280, "height": 800}


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=find_chromium(), args=["--disable-gpu", "--disable-quic"]
    )


def watch_console(page, errors):
    """Chromium reports a CSP violation as a console error, so those are collected too."""
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "console",
        lambda message: (
            message.type == "error" and errors.append(f"{message.text} ({message.location['url']})")
        ),
    )


def axe_violations(page):
    page.evaluate((files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8"))
    # Preloading would fetch the stylesheets again, from script.
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false}).then(r => r.violations)")
    return [f"{rule['id']}: {rule['help']}: {node['html'][:160]}" for rule in found for node in rule["nodes"]]


def overflow(page):
    """How many pixels wider than the window the page is."""
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
