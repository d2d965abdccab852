from sha3 import keccak_256


def keccak(data: bytes) -> bytes:
    digest: bytes = keccak_256(data).digest()
    return digest


def keccak_hex(data: bytes) -> str:
    """The hash as it is stored and shown everywhere: lower-case hex after `0x`."""
    return "0x" + keccak(data).hex()
