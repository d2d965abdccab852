"""Many reads in one `eth_call`, with no contract deployed for it.

A call with no `to` runs its data as a constructor. Ours is the program below followed by the calls to make.
It hands the answers back by reverting with them, since a constructor may return only 24 KB.

    a call:     address (20 bytes), length of its data (2), data
    an answer:  1 if it succeeded or else 0 (1 byte), length of its data (3), data
"""

from collections.abc import Sequence

from governance.chain.calls import Call

LARGEST_INIT_CODE = 49_152
# Starts the revert data, to tell it from any other.
MARK = b"many"

# The stack holds the gas to keep in reserve, the end of the answers, and the place of the next call.
_PROGRAM = bytes.fromhex(
    "636d616e79 60e0 1b 6000 52"  # memory[0:4] = MARK
    "5a 6004 1c 6004 606f"  # reserve = gas / 16; end = 4; next = the first call
    "5b 38 81 10 15 606a 57"  # loop: if next >= codesize, go to done
    "6016 81 83 39 81 51"  # head = code[next:next + 22]
    "80 6050 1c 61ffff 16"  # length = its last two bytes
    "80 83 6016 01 85 39"  # memory[end:] = the call's data
    "80 92 01 6016 01 91"  # next += 22 + length
    "6000 6000 91 85 84 6060 1c 5a fa"  # ok = staticcall(address, data)
    "90 50 83 5a 10 6068 57"  # if gas < reserve, it may have run out: drop the answer
    "6018 1b 3d 17 60e0 1b 82 52"  # memory[end:end + 4] = ok and the answer's length
    "3d 6000 83 6004 01 3e"  # memory[end + 4:] = the answer
    "90 3d 01 6004 01 90 6013 56"  # end += 4 + its length; go to loop
    "5b 50 5b 50 6000 fd"  # done: revert with memory[0:end]
)


def pack(calls: Sequence[Call]) -> tuple[bytes, int]:
    """The init code for as many of the calls as fit, and how many that is."""
    code = bytearray(_PROGRAM)
    for count, call in enumerate(calls):
        if len(code) + 22 + len(call.data) > LARGEST_INIT_CODE:
            return bytes(code), count
        code += bytes.fromhex(call.to[2:]) + len(call.data).to_bytes(2) + call.data
    return bytes(code), len(calls)


def unpack(data: bytes) -> list[tuple[bool, bytes]]:
    """Whether each call succeeded, and what it gave. The last are missing if the node's gas ran short."""
    answers, at = [], len(MARK)
    while data.startswith(MARK) and at + 4 <= len(data):
        end = at + 4 + int.from_bytes(data[at + 1 : at + 4])
        if end <= len(data):
            answers.append((data[at] == 1, data[at + 4 : end]))
        at = end
    return answers
