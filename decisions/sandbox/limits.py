SECONDS = 15
SCHEMA_SECONDS = 5
MEMORY_BYTES = 256 * 1024 * 1024
OUTPUT_CHARACTERS = 4_000
ERROR_CHARACTERS = 1_000


class SandboxFailure(Exception):
    """The sandbox itself failed, so nothing is known about the work. Try again, and blame nobody."""
