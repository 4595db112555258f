"""Times as people's files spell them. What does not name a day, such as `昨天 10:20`, stays undated."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.corpus.schema import TIME
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import column_strings
from emolex_tasks.sources.files.zones import find_zone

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
    rf"^\d{{4}}年\d\d?月{_UP_TO_28}日 \d\d?:\d\d$": lambda texts: pc.strptime(
        texts, "%Y年%m月%d日 %H:%M", "us"
    ),
    rf"^\w{{3}} \w{{3}} {_UP_TO_28} \d\d:\d\d:[0-5]\d [+-]\d{{4}} \d{{4}}$": lambda texts: pc.strptime(
        texts, "%a %b %d %H:%M:%S %z %Y", "us"
    ),
}
_ZONE = (
    r"(?:[A-Z]{1,5} ?)?[+-]\d\d?(?::?\d\d)?|(?:[A-Z][a-z.]+ )+Time|[A-Z]\w+/[\w/+-]+"
    r"|(?:[A-Z]{1,5}|z|utc|gmt)\b|\w+时间"
)
_CLOCK = re.compile(
    r"T?(?P<half>上午|下午)? ?(?<![\d+])(?P<hour>[01]?\d|2[0-3])[:时](?P<minute>[0-5]?\d)分?"
    r"(?::?(?P<second>[0-5]?\d(?:[.,]\d+)?)秒?)? ?(?P<ampm>[AaPp]\.? ?[Mm]\b\.?)?"
    rf" ?(?P<zone>{_ZONE})?(?: [A-Z]{{3,4}}$| ?[(\[].*|\s+来自.*)?"
)
_NUMERIC_DAY = r"\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d)"
ORDERS = ("dmy", "mdy", "ymd")
FIRST_MICROBLOG_YEAR = 2006

DayOrder = Callable[[], str]  # gives one of `ORDERS`, and is asked only when it matters


def parse_time(text: str, day_order: DayOrder) -> tuple[datetime, str] | None:
    """The time on the clock, and the name of its zone if it has one."""
    text = unicodedata.normalize("NFKC", text[:100]).strip()
    if found := _from_number(text):
        return found
    # Parsing is slow, and a file has far fewer days than times.
    clock = _CLOCK.search(text)
    day = text.replace(clock[0], " ").strip(" ,·-") if clock else text
    if re.fullmatch(_NUMERIC_DAY, day):
        is_plain = re.fullmatch(r"(\d+)\D\1\D\d{4}", day)
        time = _numeric_day(day, "dmy" if is_plain else day_order())
    else:
        time = _parse_day(day)
    if not (time and clock):
        return (time, "Z" * day.endswith("Z")) if time else None
    hour, half = int(clock["hour"]), (clock["ampm"] or clock["half"] or "").lower()
    hour = hour % 12 + 12 * half.startswith(("p", "下午")) if half else hour
    seconds = float((clock["second"] or "0").replace(",", ".")[:9])
    return time + timedelta(hours=hour, minutes=int(clock["minute"]), seconds=seconds), clock["zone"] or ""


@lru_cache(2**15)
def _numeric_day(text: str, order: str) -> datetime | None:
    parts = dict(zip(order, re.split("[/.-]", text), strict=True))
    year = parts["y"] if len(parts["y"]) != 2 else ("20" if parts["y"] < "70" else "19") + parts["y"]
    return _parse_day(f"{year}-{parts['m']}-{parts['d']}") if len(parts["d"]) < 3 else None


@lru_cache(2**15)
def _parse_day(text: str) -> datetime | None:
    from dateutil import parser

    if len(text) == 5 and (counted := _from_number(text)):
        return counted[0]
    text = re.sub(r"[年月] ?", "-", text).removesuffix("日")
    if re.search(r"^\d{4}[-/.\d]|[A-Za-z]{3}", text):  # dateutil would guess the order of any other
        with suppress(ValueError, OverflowError):
            # A part that the text lacks is taken from the default, so the two differ.
            first, second = (parser.parse(text, default=day, ignoretz=True) for day in (EARLIEST, _OTHER_DAY))
            return first if first == second and EARLIEST <= first < LATEST else None
    return None


def _from_number(text: str) -> tuple[datetime, str] | None:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return None
    whole, _, fraction = text.partition(".")
    if len(whole) == 5:  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400)), ""
    if len(whole) in (10, 13, 16, 19):  # Unix time, from seconds to nanoseconds
        return datetime(1970, 1, 1) + timedelta(microseconds=int((whole + fraction).ljust(16, "0")[:16])), "Z"
    return None


def settle_day_order(columns: Iterable[pa.Array], usual: str | None = None) -> str:
    """The one order that makes sense of every date such as 03/04/20 in a file; `usual` breaks a tie."""
    pattern = rf"(?:^|\s)(?P<day>{_NUMERIC_DAY})(?:\D|$)"
    found: set[str] = set()
    for column in columns:
        texts = pc.utf8_normalize(column_strings(column), "NFKC")
        found.update(pc.extract_regex(texts, pattern).drop_null().field("day").unique().to_pylist())
    days = [day for day in sorted(found) if any(_numeric_day(day, order) for order in ORDERS)]
    readings = {order: [_numeric_day(day, order) for day in days] for order in ORDERS}
    fitting = {order: times for order, times in readings.items() if all(times)}
    if not fitting:
        not_dmy, not_mdy = (days[readings[order].index(None)] for order in ("dmy", "mdy"))
        raise _unsettled(
            f"{not_mdy!r} and {not_dmy!r} have the day and the month in different orders", ORDERS
        )
    # Read with the wrong end as the year, the days of a month become the years 2001 to 2031.
    years = range(FIRST_MICROBLOG_YEAR, datetime.now().year + 1)
    likely = [order for order, times in fitting.items() if all(time and time.year in years for time in times)]
    likely = likely or list(fitting)
    if "dmy" in likely and all("." in day for day in days):
        likely = [order for order in likely if order != "mdy"]  # no country writes the month first with dots
    unclear = [day for day in days if len({_numeric_day(day, order) for order in likely}) > 1]
    if unclear and usual not in likely:
        raise _unsettled(f"{unclear[0]!r} is ambiguous, as its parts could be in more than one order", likely)
    return usual if usual and unclear else likely[0]


def _unsettled(cause: str, orders: Iterable[str]) -> BadFile:
    return BadFile(f"{cause}; say which with --day-order {' or '.join(orders)} (day_order under [ingest])")


def with_clock(days: pa.Array, clocks: pa.Array) -> pa.Array:
    """Each day that has no time of its own, followed by the time in another column."""
    days = pc.replace_substring_regex(column_strings(days), r"[ T]0?0:00(:00(\.0+)?)?$", "")
    clocks = pc.extract_regex(column_strings(clocks), r"(?P<clock>(?:[上下]午 ?)?\d\d?[:：时]\d.*)")
    joined = pc.binary_join_element_wise(days, pc.struct_field(clocks, "clock"), " ")
    is_whole = pc.match_substring_regex(days, r"\d[:：时]\d|\d{9}")
    return pc.if_else(is_whole, days, pc.coalesce(joined, days))


def parse_times(column: pa.Array, zone: str, day_order: DayOrder, zones: pa.Array | None = None) -> pa.Array:
    """UTC times, null where there is none. A time that names no zone is in its row's `zones`, or in `zone`."""
    if pa.types.is_timestamp(column.type):
        return _in_utc(column.cast(pa.timestamp("us", column.type.tz), safe=False), None, zones, zone)
    texts = column_strings(column)
    times = pa.nulls(len(texts), TIME)
    glance = texts[:: len(texts) // 100 + 1]
    for pattern, convert in _COMMON_FORMS.items():
        if not pc.match_substring_regex(glance, pattern).true_count:
            continue
        fits = pc.match_substring_regex(texts, pattern)
        with suppress(pa.ArrowInvalid):  # such as 30 February
            times = pc.coalesce(times, _in_utc(convert(pc.if_else(fits, texts, None)), None, zones, zone))
        if times.null_count == texts.null_count:
            return times
    others = pc.if_else(times.is_null(), texts, None).dictionary_encode()
    parsed = [parse_time(text, day_order) or (None, "") for text in others.dictionary.to_pylist()]
    clock = pa.array([time for time, _ in parsed], pa.timestamp("us")).take(others.indices)
    own = pa.array([name for _, name in parsed], pa.string()).take(others.indices)
    return pc.coalesce(times, _in_utc(clock, own, zones, zone))


def _in_utc(times: pa.Array, own: pa.Array | None, column: pa.Array | None, default: str) -> pa.Array:
    """`own` and `column` are each row's zone, as named in its time and in a column of zones."""
    clock = times.cast(pa.timestamp("us"))
    plausible = pc.and_(pc.greater_equal(clock, EARLIEST), pc.less(clock, LATEST))
    times = pc.if_else(plausible, times, None)
    if times.type.tz:
        return times.cast(TIME)
    if own is None and column is None:
        return _assuming(times, default)
    both = ("" if names is None else names.fill_null("") for names in (own, column))
    pairs = pc.if_else(times.is_valid(), pc.binary_join_element_wise(*both, "\n"), None)
    found = pa.nulls(len(times), TIME)
    for pair in pairs.drop_null().unique():
        in_time, _, in_column = pair.as_py().partition("\n")
        here = pc.if_else(pc.equal(pairs, pair), times, None)
        found = pc.coalesce(found, _assuming(here, find_zone(in_time, in_column, default)))
    return found


def _assuming(times: pa.Array, zone: str) -> pa.Array:
    return pc.assume_timezone(times, zone, ambiguous="earliest", nonexistent="latest").cast(TIME)
