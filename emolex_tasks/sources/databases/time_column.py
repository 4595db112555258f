"""Writing a moment the way that a column stores times, so that the database can compare the two."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

UNIX_DIGITS = (10, 13, 16, 19)  # seconds to nanoseconds


class TimeFormat(NamedTuple):
    encode: Callable[[datetime], Any]
    pattern: str | None = None  # for text: a LIKE pattern for the values that are in this format


def find_time_format(values: Iterable[Any], zone: tzinfo) -> TimeFormat | None:
    """The format of the first of these values that sorts by time. `zone` is for times without one."""
    return next(filter(None, (_format_of(value, zone) for value in values)), None)


def _format_of(value: Any, zone: tzinfo) -> TimeFormat | None:
    if isinstance(value, datetime) and value.tzinfo:
        return TimeFormat(lambda moment: moment)
    if isinstance(value, date):
        return TimeFormat(lambda moment: moment.astimezone(zone).replace(tzinfo=None))
    if isinstance(value, int | float | Decimal) and (digits := len(f"{value:.0f}")) in UNIX_DIGITS:
        return TimeFormat(lambda moment: _unix(moment, digits))
    if isinstance(value, str) and value.isdecimal() and len(value) in UNIX_DIGITS:
        return TimeFormat(lambda moment: str(_unix(moment, len(value))).zfill(len(value)), "_" * len(value))
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return _iso_format(datetime.fromisoformat(value), value[10:11] or " ", zone)
    return None


def _unix(moment: datetime, digits: int) -> int:
    return int(moment.timestamp()) * 10 ** (digits - 10)


def _iso_format(example: datetime, separator: str, zone: tzinfo) -> TimeFormat:
    if example.tzinfo and example.utcoffset() != example.astimezone(zone).utcoffset():
        zone = example.tzinfo

    def encode(moment: datetime) -> str:
        # The shortest spelling, since a prefix sorts before every longer spelling of the same moment.
        return moment.astimezone(zone).strftime(f"%Y-%m-%d{separator}%H:%M").removesuffix(f"{separator}00:00")

    return TimeFormat(encode, "____-__-__%")
