"""Amounts, percentages and addresses as a request writes them."""

from functools import lru_cache

from decisions.keccak import keccak

USDG_DECIMALS = 6


def decimal_text(units: int, decimals: int, *, at_least: int = 0, grouped: bool = False) -> str:
    """The exact value, with no trailing zero past `at_least` decimals."""
    whole, fraction = divmod(abs(units), 10**decimals)
    digits = f"{fraction:0{decimals}}".rstrip("0").ljust(at_least, "0")
    return f"{'-' * (units < 0)}{whole:{',' * grouped}}{'.' * bool(digits)}{digits}"


def usdg(units: int) -> str:
    return decimal_text(units, USDG_DECIMALS, at_least=2)


def percent(basis_points: int) -> str:
    """As in `70%` or `88.5%`."""
    return f"{decimal_text(basis_points, 2)}%"


@lru_cache(maxsize=4096)
def checksum(address: str) -> str:
    """The EIP-55 form."""
    digits = address[2:].lower()
    pairs = zip(digits, keccak(digits.encode()).hex(), strict=False)
    return "0x" + "".join(digit.upper() if nibble >= "8" else digit for digit, nibble in pairs)
