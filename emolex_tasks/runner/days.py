"""Which local days a run covers, and which date windows get a lexicon."""

from calendar import monthrange
from datetime import date, datetime, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from emolex_tasks.common.errors import UserError
from emolex_tasks.runner.messages import Period, Window

EARLIEST_DAY = date(1990, 1, 1)
PERIODS = get_args(Period)


def local_day(moment: datetime, timezone: str) -> date:
    return moment.astimezone(ZoneInfo(timezone)).date()


def day_before(moment: datetime, timezone: str) -> date:
    return local_day(moment, timezone) - timedelta(days=1)


def check_days(first: date, last: date, timezone: str) -> None:
    if first > last:
        raise UserError(f"the first day, {first}, is after the last, {last}")
    today = datetime.now(ZoneInfo(timezone)).date()
    if first < EARLIEST_DAY or last > today:
        raise UserError(f"the days must lie between {EARLIEST_DAY} and today, {today}")


def windows_over(first: date, last: date, period: Period) -> list[Window]:
    """Each whole calendar month or year that holds one of these days."""
    if period == "year":
        return [(date(year, 1, 1), date(year, 12, 31)) for year in range(first.year, last.year + 1)]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    starts = [date(month // 12, month % 12 + 1, 1) for month in months]
    return [(day, day.replace(day=monthrange(day.year, day.month)[1])) for day in starts]


def as_changes(window: Window) -> dict[str, date | None]:
    return {"date_from": window[0], "date_to": window[1]}
