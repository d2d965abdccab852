from random import Random

from decisions.documents.brief import Brief
from decisions.documents.fences import fenced
from governance.house.generators.generated import Generated

_LEVELS = (
    "The function follows every rule in the brief, for any input",
    "The function misses a rule, or only fits the examples",
    "No working function",
)


def generate(rng: Random) -> Generated:
    weights, modulus, start = rng.sample(range(2, 30), 5), rng.randint(53, 97), rng.randint(1, 50)

    def example(length: int) -> str:
        digits = rng.choices(range(10), k=length)
        total = start + sum(digit * weights[n % len(weights)] for n, digit in enumerate(digits))
        serial = "".join(map(str, reversed(digits)))
        serial = f"{serial[:4]}-{serial[4:]}" if length > 8 else serial
        return f'check_code("{serial}") == "{total % modulus:02}"'

    checks = "\n".join(f"assert {example(length)}" for length in (1, 3, 4, 6, 7, 8, 9, 12))
    text = (
        "Write a Python function `check_code(serial)` that returns the check code of a serial number.\n\n"
        "- `serial` is a string of digits and hyphens. Hyphens are ignored.\n"
        f"- Going from the last digit to the first, multiply the digits by the weights {weights}, and go "
        "round the weights again when they run out.\n"
        f"- Add the products to {start}, and take the remainder on division by {modulus}.\n"
        "- Return the remainder as a string of two digits, with a leading zero if needed.\n\n"
        "Deliver the function in one fenced python block, using only the standard library. It must pass "
        f"these checks.\n\n{fenced('python checks', checks)}"
    )
    unseen = "\n".join(example(length) for length in (2, 5, 10, 11, 14))
    reference = f"A right function computes its answers from the rules, and so also gives:\n{unseen}"
    return Generated(Brief("Write a check code function", text, _LEVELS, 0), reference, exact=False)
