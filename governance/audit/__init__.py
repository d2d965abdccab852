"""Checks each record against the chain, and the mirror against the contracts.

facts                           everything that is known about one decision
from_mirror, from_node, lookup  its three sources: the database, the whole history, and a few node calls
checks, offers, history         the checks, which are a pure function of those facts
verifier, downloads, published  verifying and fetching in the background
auditor, expectations           the mirror against the contracts' own state
status                          what `/status/` shows
"""
