from random import Random

from governance.house.generators.generated import Generated, table_task


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def generate(rng: Random) -> Generated:
    # Each burst keeps to its own four hours, so that the answer always has several periods.
    starts = [burst * 240 + rng.randrange(140) for burst in range(6) for _ in range(3)]
    windows = [(start, start + rng.randint(15, 90)) for start in rng.sample(starts, len(starts))]
    down = {minute for start, end in windows for minute in range(start, end)}
    edges = [_clock(minute) for minute in range(24 * 60) if (minute in down) != (minute - 1 in down)]
    return table_task(
        "Merge maintenance windows",
        "A service is down during each of these windows, all on one day. Merge the windows that overlap or "
        "touch. Answer with a JSON array of the periods when it is down, earliest first, each written as "
        '["HH:MM", "HH:MM"].',
        "start,end",
        [f"{_clock(start)},{_clock(end)}" for start, end in windows],
        list(zip(edges[::2], edges[1::2], strict=True)),
    )
