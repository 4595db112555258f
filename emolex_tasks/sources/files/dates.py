"""Times as people's files spell them. What does not name a day, such as `昨天 10:20`, stays undated."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.corpus.schema import POST
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import column_strings

TIME = POST.field("time").type
# Outside these years a value is a placeholder, such as Unix time 0, or no date at all.
EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2100, 1, 1)

_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_UP_TO_28 = r"(0?[1-9]|1\d|2[0-8])"  # strptime would take 30 February as a day in March
# Shortcuts that convert a whole column at once. `parse_time` gives the same results, one value at a time.
_COMMON_FORMS: dict[str, Callable[[pa.Array], pa.Array]] = {
    rf"{_ISO}$": lambda texts: texts.cast(pa.timestamp("us")),
    rf"{_ISO}(Z|[+-]\d\d(:?\d\d)?)$": lambda texts: texts.cast(TIME),
    r"^\d{10}$": lambda texts: texts.cast(pa.int64()).cast(pa.timestamp("s", "UTC")).cast(TIME),
    r"^\d{13}$": lambda texts: texts.cast(pa.int64()).cast(pa.timestamp("ms", "UTC")).cast(TIME),
    rf"^\d{{4}}/\d\d?/{_UP_TO_28} \d\d?:\d\d$": lambda texts: pc.strptime(texts, "%Y/%m/%d %H:%M", "us"),
    rf"^\w{{3}} \w{{3}} {_UP_TO_28} \d\d:\d\d:[0-5]\d [+-]\d{{4}} \d{{4}}$": lambda texts: pc.strptime(
        texts, "%a %b %d %H:%M:%S %z %Y", "us"
    ),
}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "pst": -8, "pdt": -7}
_CLOCK = (
    r"(?:[\st,]*(?:at )?(?P<half>上午|下午)?\s*(?P<hour>\d\d?)[:时](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>\d\d?)秒?(?:[.,](?P<fraction>\d+))?)?\s*(?P<ampm>[ap]m)?"
    r"\s*(?P<zone>[a-z]{1,4})?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_EITHER_ORDER = r"(?P<a>\d\d?)(?:/|-(?P<dash>))(?P<b>\d\d?)[/-]"
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)日?{_CLOCK}(?:\s+来自.*)?",
        rf"{_WEEKDAY}{_NAME} +(?P<day>\d\d?)(?!\d){_CLOCK} (?P<year>\d{{4}})",
        rf"{_WEEKDAY}{_NAME} (?P<day>\d\d?),? (?P<year>\d{{4}}){_CLOCK}",
        rf"{_WEEKDAY}(?P<day>\d\d?)[ -]{_NAME}[ -](?P<year>\d{{4}}|\d\d)(?!\d){_CLOCK}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}|\d\d)(?!\d){_CLOCK}",
        # With dashes and a short year, as in 13-05-20, even the year's place is unknown.
        rf"{_EITHER_ORDER}(?P<year>\d{{4}}|(?(dash)(?!)|\d\d))(?!\d){_CLOCK}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
        r"(?:[t ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?(?P<zone>z)?)?",
    )
]
_NEEDS_ORDER = r"^\s*(?P<a>\d\d?)(?:/\d\d?/\d\d|-\d\d?-\d{4})"


def parse_time(text: str, day_first: Callable[[], bool]) -> tuple[datetime, bool] | None:
    """The time, and whether it is UTC rather than local. `day_first` is asked only when it matters."""
    if len(text) > 100:
        return None
    text = unicodedata.normalize("NFKC", text).strip().lower()
    try:
        match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
        found = _from_parts(match.groupdict(), day_first) if match else _from_number(text)
    except (ValueError, OverflowError):
        return None
    return found if found and EARLIEST <= found[0] < LATEST else None


def _from_parts(parts: dict[str, str | None], day_first: Callable[[], bool]) -> tuple[datetime, bool] | None:
    def number(name: str) -> int:
        return int(parts.get(name) or 0)

    year, month, day, hour = number("year"), number("month"), number("day"), number("hour")
    if name := parts.get("name"):
        month = _MONTHS.index(name) + 1
    elif "a" in parts:
        a, b = number("a"), number("b")
        day, month = (a, b) if a == b or day_first() else (b, a)
    if half := parts.get("ampm") or parts.get("half"):
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    if len(parts["year"] or "") == 2:
        year += 2000 if year < 70 else 1900
    micro = int((parts.get("fraction") or "").ljust(6, "0")[:6])
    time = datetime(year, month, day, hour, number("minute"), number("second"), micro)
    zone, sign = parts.get("zone"), parts.get("sign")
    if sign:
        return time - int(f"{sign}1") * timedelta(hours=number("hours"), minutes=number("minutes")), True
    # Other abbreviations, such as CST, mean different zones to different people.
    return (time - timedelta(hours=_ZONE_HOURS[zone]), True) if zone in _ZONE_HOURS else (time, False)


def _from_number(text: str) -> tuple[datetime, bool] | None:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return None
    whole, _, fraction = text.partition(".")
    if len(whole) == 5:  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400)), False
    if len(whole) in (10, 13, 16, 19):  # Unix time, from seconds to nanoseconds
        return datetime(1970, 1, 1) + timedelta(
            microseconds=int((whole + fraction).ljust(16, "0")[:16])
        ), True
    return None


def settle_day_order(name: str, columns: Iterable[pa.Array]) -> bool:
    """Whether the day comes first, judged by every date in a file."""
    proof: dict[str, str] = {}
    for column in columns:
        texts = column_strings(column)
        for text in pc.unique(texts.filter(pc.match_substring_regex(texts, _NEEDS_ORDER))).to_pylist():
            a, b = map(int, re.findall("[0-9]+", text)[:2])
            if a != b:
                proof.setdefault("day" if a > 12 >= b else "month" if b > 12 >= a else "either", text)
    if ("day" in proof) != ("month" in proof):
        return "day" in proof
    if "day" in proof:
        cause = f"{proof['day']!r} has the day first and {proof['month']!r} the month"
    else:
        cause = f"{proof.get('either', 'a date')!r} is ambiguous, as the day or the month could come first"
    raise BadFile(f"{name}: {cause}; say which with --day-order dmy or mdy (day_order under [ingest])")


def parse_times(column: pa.Array, zone: str, day_first: Callable[[], bool]) -> pa.Array:
    """UTC times, null where there is none. Times with no zone of their own are in `zone`."""
    if pa.types.is_timestamp(column.type):
        return _in_utc(column.cast(pa.timestamp("us", column.type.tz), safe=False), zone)
    texts = column_strings(column)
    times = pa.nulls(len(texts), TIME)
    glance = texts[:: len(texts) // 100 + 1]
    for pattern, convert in _COMMON_FORMS.items():
        if not pc.match_substring_regex(glance, pattern).true_count:
            continue
        fits = pc.match_substring_regex(texts, pattern)
        with suppress(pa.ArrowInvalid):  # such as 30 February
            times = pc.coalesce(times, _in_utc(convert(pc.if_else(fits, texts, None)), zone))
        if times.null_count == texts.null_count:
            return times
    others = pc.if_else(times.is_null(), texts, None).dictionary_encode()
    parsed = [parse_time(text, day_first) for text in others.dictionary.to_pylist()]
    clock = pa.array([found and found[0] for found in parsed], pa.timestamp("us"))
    is_utc = pa.array([bool(found and found[1]) for found in parsed], pa.bool_())
    return pc.coalesce(times, pc.if_else(is_utc, clock.cast(TIME), _in_utc(clock, zone)).take(others.indices))


def _in_utc(times: pa.Array, zone: str) -> pa.Array:
    clock = times.cast(pa.timestamp("us"))
    plausible = pc.and_(pc.greater_equal(clock, EARLIEST), pc.less(clock, LATEST))
    times = pc.if_else(plausible, times, None)
    if times.type.tz is None:
        times = pc.assume_timezone(times, zone, ambiguous="earliest", nonexistent="latest")
    return times.cast(TIME)
