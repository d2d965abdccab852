"""The sandbox's version and limits, and the error that says that it failed."""

# Named in evidence and records. Raise it with any change that could give some work another outcome.
VERSION = 2

# Of computing and sleeping. Waiting for the CPU is not counted.
SECONDS = 15
# The most that a run is given besides, for carrying values between the checks and the work.
CROSSING_SECONDS = 30
SCHEMA_SECONDS = 5
# A run that has not had its time by then is given up, to be tried again.
WALL_SECONDS = 120
MEMORY_BYTES = 256 * 1024 * 1024
STACK_BYTES = 32 * 1024 * 1024
OUTPUT_CHARACTERS = 4_000
ERROR_CHARACTERS = 1_000
TEST_CHARACTERS = 2_000
EVENT_BYTES = 1024 * 1024
FAILED_TESTS = 200


class SandboxFailure(Exception):
    """The sandbox itself failed, so nothing is known about the work. Try again, and blame nobody."""
