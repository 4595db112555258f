"""Times as people's files spell them. What does not name a day, such as `昨天 10:20`, stays undated."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.corpus.schema import POST
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import column_strings

TIME = POST.field("time").type
# Outside these years a value is a placeholder, such as Unix time 0, or no date at all.
EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2100, 1, 1)
_OTHER_DAY = datetime(1984, 3, 3)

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
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
_CLOCK = re.compile(
    r"T?(?P<half>上午|下午)? ?(?<![\d+])(?P<hour>[01]?\d|2[0-3])[:时](?P<minute>[0-5]?\d)分?"
    r"(?::?(?P<second>[0-5]?\d(?:[.,]\d+)?)秒?)? ?(?P<ampm>[AaPp][Mm])?"
    r" ?(?P<zone>[A-Z]{1,4}\b)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\s+来自.*)?"
)
_NUMERIC_DAY = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)")
_NEEDS_ORDER = r"^\s*(?P<a>\d\d?)(?:/\d\d?/\d\d|-\d\d?-\d{4})"


def parse_time(text: str, day_first: Callable[[], bool]) -> tuple[datetime, bool] | None:
    """The time, and whether it is UTC rather than local. `day_first` is asked only when it matters."""
    text = unicodedata.normalize("NFKC", text[:100]).strip()
    if found := _from_number(text):
        return found
    # Parsing is slow, and a file has far fewer days than times.
    clock = _CLOCK.search(text)
    day = text.replace(clock[0], " ").strip() if clock else text
    if parts := _NUMERIC_DAY.fullmatch(day):
        a, mark, b, year = parts.groups()
        year = year if len(year) == 4 or mark == "-" else f"20{year}"
        is_dmy = mark == "." or a == b or day_first()
        day = "" if mark == "-" and len(year) == 2 else f"{year}-{b}-{a}" if is_dmy else f"{year}-{a}-{b}"
    if not (time := _parse_day(day)) or not clock:
        return time and (time, False)
    hour, half = int(clock["hour"]), (clock["ampm"] or clock["half"] or "").lower()
    hour = hour % 12 + 12 * (half in ("pm", "下午")) if half else hour
    time += timedelta(0, float((clock["second"] or "0").replace(",", ".")), 0, 0, int(clock["minute"]), hour)
    if sign := clock["sign"]:
        return time - int(f"{sign}1") * timedelta(
            hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0)
        ), True
    return time - timedelta(hours=_ZONE_HOURS.get(clock["zone"], 0)), clock["zone"] in _ZONE_HOURS


@lru_cache(2**15)
def _parse_day(text: str) -> datetime | None:
    from dateutil import parser

    text = re.sub(r"[年月] ?", "-", text).removesuffix("日")
    if re.search(r"^\d{4}[-/.\d]|[A-Za-z]{3}", text):  # dateutil would guess the order of any other
        with suppress(ValueError, OverflowError):
            # A part that the text lacks is taken from the default, so the two differ.
            first, second = (parser.parse(text, default=day, ignoretz=True) for day in (EARLIEST, _OTHER_DAY))
            return first if first == second and EARLIEST <= first < LATEST else None
    return None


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
