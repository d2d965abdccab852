"""Keccak-256, the hash that Ethereum uses."""

from Crypto.Hash import keccak as _keccak


def keccak(data: bytes) -> bytes:
    return _keccak.new(data=data, digest_bits=256).digest()


def keccak_hex(data: bytes) -> str:
    """The hash as it is stored and shown everywhere: lower-case hex after `0x`."""
    return "0x" + keccak(data).hex()
