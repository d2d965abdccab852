from datetime import date, timedelta
from random import Random

from governance.house.generators.generated import Generated, table_task


def generate(rng: Random) -> Generated:
    first = date(2025, 1, 1) + timedelta(rng.randrange(2_000))
    weekdays = [day for n in range(120) if (day := first + timedelta(n)).weekday() < 5]
    holidays = sorted(rng.sample(weekdays[:35], 3))
    rows, due = [], {}
    for number in sorted(rng.sample(range(1000, 10_000), 10)):
        opened, allowed = first + timedelta(rng.randrange(40)), rng.randint(2, 25)
        working = [day for day in weekdays if day > opened and day not in holidays]
        rows.append(f"T{number},{opened},{allowed}")
        due[f"T{number}"] = working[allowed - 1].isoformat()
    return table_task(
        "Work out due dates in working days",
        "Each ticket is due a number of working days after it was opened; the day of opening does not count. "
        f"Working days are Monday to Friday, except these holidays: {', '.join(map(str, holidays))}. Answer "
        "with a JSON object that maps each ticket to its due date, as YYYY-MM-DD.",
        "ticket,opened,working_days",
        rows,
        due,
    )
