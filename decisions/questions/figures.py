"""Amounts and addresses as a request writes them."""

from decisions.keccak import keccak

USDG_DECIMALS = 6


def amount(units: int, decimals: int, *, places: int = 0) -> str:
    """Exact, with at least `places` decimals."""
    whole, fraction = divmod(units, 10**decimals)
    digits = f"{fraction:0{decimals}d}".rstrip("0").ljust(places, "0")
    return f"{whole}.{digits}" if digits else str(whole)


def usdg(units: int) -> str:
    return amount(units, USDG_DECIMALS, places=2)


def checksummed(address: str) -> str:
    """EIP-55."""
    digits = address[2:].lower()
    marks = keccak(digits.encode()).hex()
    return "0x" + "".join(
        digit.upper() if mark >= "8" else digit for digit, mark in zip(digits, marks, strict=False)
    )
