# Of computing and sleeping. Waiting for the CPU is not counted.
SECONDS = 15
SCHEMA_SECONDS = 5
# A run that has not had its time by then is given up, to be tried again.
WALL_SECONDS = 120
MEMORY_BYTES = 256 * 1024 * 1024
OUTPUT_CHARACTERS = 4_000
ERROR_CHARACTERS = 1_000


class SandboxFailure(Exception):
    """The sandbox itself failed, so nothing is known about the work. Try again, and blame nobody."""
