"""Which local days a run covers, and which date windows get a lexicon."""

from calendar import monthrange
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

EARLIEST_DAY = date(1990, 1, 1)
KEPT_NIGHTS = 400
PERIODS = ("month", "year")

Window = tuple[str | None, str | None]  # its first and last day
WHOLE_CORPUS: Window = (None, None)


def day_before(moment: datetime, timezone: str) -> date:
    return moment.astimezone(ZoneInfo(timezone)).date() - timedelta(days=1)


def check_days(first: date, last: date, timezone: str) -> None:
    if first > last:
        raise UserError(f"the first day, {first}, is after the last, {last}")
    today = datetime.now(ZoneInfo(timezone)).date()
    if first < EARLIEST_DAY or last > today:
        raise UserError(f"the days must lie between {EARLIEST_DAY} and today, {today}")


def first_missed_day(workspace: Workspace, day: date) -> date:
    """The day after the last one that a nightly run took before `day`."""
    earlier = [night for night in _nights(workspace) if night < day]
    return max(earlier) + timedelta(days=1) if earlier else day


def note_night(workspace: Workspace, day: date) -> None:
    with workspace.lock("nights"):
        storage.write_json(workspace.crawl / "nights.json", sorted({*_nights(workspace), day})[-KEPT_NIGHTS:])


def _nights(workspace: Workspace) -> list[date]:
    path = workspace.crawl / "nights.json"
    return list(map(date.fromisoformat, storage.read_json(path))) if path.exists() else []


def windows_over(first: date, last: date, period: str) -> list[Window]:
    """Each whole calendar month or year that holds one of these days."""
    if period == "year":
        return [(f"{year:04d}-01-01", f"{year:04d}-12-31") for year in range(first.year, last.year + 1)]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    starts = [date(month // 12, month % 12 + 1, 1) for month in months]
    return [(str(day), str(day.replace(day=monthrange(day.year, day.month)[1]))) for day in starts]


def as_changes(window: Window) -> dict[str, str | None]:
    return {"date_from": window[0], "date_to": window[1]}
