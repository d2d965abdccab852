"""The rules that a change must keep, and the one review of a call against them. No database.

call = decode_call(contracts, target, data)                     # decoding
live = read_live(node, network, contracts, call)                # live
review(call, live, Floors.of(network))         # review, floors
constitution(floors).as_state(version)                          # rules
"""
