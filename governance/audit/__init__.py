"""Trusting nobody: the mirror against the contracts, and each record against the chain.

auditor, expectations       the mirror against the contracts' own state
checks, offers              the one verifier, a pure function of `facts`
from_mirror, from_node      the two sources of those facts
verifier, downloads         verifying and fetching in the background
"""
