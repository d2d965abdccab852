"""Builds the sandbox ahead of the first delivery that needs it."""

import sys

import django

from decisions.sandbox.build import ensure_built
from decisions.sandbox.limits import SandboxFailure

if __name__ == "__main__":
    django.setup()
    try:
        ensure_built()
    except SandboxFailure as failure:
        sys.exit(str(failure))
