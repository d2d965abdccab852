"""The rules that a change must keep, and the one review of a call against them. No database.

catalogue    the functions that a change may call, and their fields
decoding     calldata to a `DecodedCall`, exactly or not at all
floors       the bounds, cap and payees that code can check
rules        the rule book that Jev and the public read, with its floors spelled out
text         the TOML file that a set holds, of which `default.toml` is ours
presets      the rules of a set that holds none
versions     the versions of a text, and an amendment's difference
checks       a call against the floors
review       what a call changes, and which floors it breaches
timelock     a queued change's state, and what a veto of it bars
"""
