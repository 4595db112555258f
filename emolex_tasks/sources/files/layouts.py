"""Layouts: where a crawler's rows keep the text, time, id, language and repost flag."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks import resources
from emolex_tasks.common import arrow
from emolex_tasks.common.spreadsheets import ESCAPED_FORMULA
from emolex_tasks.corpus.schema import POST, TIME
from emolex_tasks.sources import languages
from emolex_tasks.sources.files import dates
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.records import objects_at
from emolex_tasks.sources.files.rows import RecordRows, Rows, column_strings, fold, listed, numbered, strings

MAX_POST_CHARACTERS = 100_000
WEIBO_ZONE = "Asia/Shanghai"

_TOTALS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "итого",
    "合计",
    "总计",
    "汇总",
}
_FALSE = ["false", "0", "0.0", "no", "否"]
_NOTHING = ["", "none", "null", "nan", "na", "无", "{}", "[]", *_FALSE]


@dataclass(frozen=True)
class Layout:
    """One entry of `data/layouts.toml`, which explains the fields."""

    name: str
    marks: Sequence[str]
    text: Sequence[str]
    title: Sequence[str] = ()
    time: Sequence[str] = ()
    clock: Sequence[str] = ()
    zone: Sequence[str] = ()
    id: Sequence[str] = ()
    language: Sequence[str] = ()
    repost: Sequence[str] = ()
    original: Sequence[str] = ()
    weibo: bool = False
    repairs: Sequence[Sequence[str]] = ()
    in_chinese: bool = False  # set by `choose_layout`, from the first posts


@cache
def layouts() -> dict[str, Layout]:
    entries = tomllib.loads((resources.DATA / "layouts.toml").read_text("utf-8"))
    return {name: Layout(name, **entries.get(own.pop("like", ""), {}) | own) for name, own in entries.items()}


def header_words(text_column: str | None) -> set[str]:
    """The column names by which the header of a table of posts is known."""
    texts = {name for layout in layouts().values() for name in layout.text}
    if text_column and text_column.isdigit():
        return {text_column, *texts, *layouts()["table"].time, *layouts()["table"].id}
    return {text_column} if text_column else texts


def known_layout(rows: Rows) -> Layout | None:
    """The layout of the crawler or service that wrote these rows."""
    fitting = (
        layout
        for layout in layouts().values()
        if layout.marks and all(any(map(rows.name_of, mark.split("|"))) for mark in layout.marks)
    )
    return next((layout for layout in fitting if _present(rows, layout.text)), None)


def text_candidates(rows: Rows) -> list[str]:
    usual = set(map(fold, layouts()["table"].text))
    return [name for name in rows.names if fold(name) in usual]


def choose_layout(name: str, rows: Rows, text_column: str | None, date_column: str | None) -> Layout:
    """The layout of the file `name`, judged by its first rows. The user's columns override the layout's."""

    def chosen(column: str, option: str) -> list[str]:
        if not (found := _present(rows, [numbered(rows.names, column)])):
            raise BadFile(
                f"{name} has no column {column!r} for {option}; its columns are {listed(rows.names)}"
            )
        return found

    table = layouts()["table"]
    layout = known_layout(rows) or table
    if text_column:
        layout = replace(layout, text=chosen(text_column, "--text-column"), title=())
    elif layout is table:
        if len(candidates := text_candidates(rows)) != 1:
            cause = (
                "several columns that could be the text" if candidates else "no column known to be the text"
            )
            raise BadFile(
                f"{name} has {cause}: {listed(candidates or rows.names)}; "
                "give its name or number with --text-column (text_column under [ingest])"
            )
        layout = replace(layout, text=candidates)
    first = rows.name_of(layout.text[-1])
    if not text_column and f"{first}_2" in rows.names:
        raise BadFile(f"{name} has a second column {first!r}; choose with --text-column {first} or {first}_2")
    filled_in: dict[str, Any] = {
        field: [*getattr(layout, field), *getattr(table, field)]
        for field in ("time", "clock", "zone", "id", "language", "repost")
        if not _present(rows, getattr(layout, field))
    }
    layout = replace(layout, **filled_in, in_chinese=_is_chinese(_first(rows, layout.text)[:1000]))
    if date_column:
        layout = replace(layout, time=chosen(date_column, "--date-column"))
    elif rows.names[0] == "column1" and len(dated := _written_dates(rows)) == 1:
        layout = replace(layout, time=dated)
    if rows.names[-1] == "":
        return _allowing_for_shift(name, rows, layout, is_sure=(text_column or "").isdigit())
    return layout


def _present(rows: Rows, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if rows.column(path) is not None]


def _written_dates(rows: Rows) -> list[str]:
    """The columns that start with dates. A number, such as an id, is not taken for one."""

    def is_date(text: str | None) -> bool:
        return bool(text and not text.replace(".", "", 1).isdigit() and dates.parse_time(text, lambda: "dmy"))

    firsts = {name: _first(rows, [name])[:50].to_pylist() for name in rows.names}
    return [name for name, texts in firsts.items() if 3 * sum(map(is_date, texts)) > len(texts)]


def _allowing_for_shift(name: str, rows: Rows, layout: Layout, *, is_sure: bool) -> Layout:
    """Under a header that is one name short, each value is in its own column or in the next."""
    following = dict(pairwise(rows.names))
    text = rows.name_of(_present(rows, layout.text)[0])
    if (
        not is_sure
        and text in following
        and letters(rows.column(following[text])) > letters(rows.column(text))
    ):
        number = rows.names.index(text) + 1
        raise BadFile(
            f"{name} has a header that is one name short, so the text may be column {number} or {number + 1}; "
            "give its number with --text-column"
        )
    shifted = [following[own] for path in layout.time if (own := rows.name_of(path)) in following]
    return replace(layout, time=[*layout.time, *(name for name in shifted if name in _written_dates(rows))])


def letters(column: pa.Array) -> int:
    """How much writing a column starts with, not counting links."""
    words = pc.replace_substring_regex(column_strings(column[:1000]), r"https?://\S+|\PL", "")
    return pc.sum(pc.binary_length(words)).as_py() or 0


def _columns(rows: Rows, paths: Sequence[str]) -> Iterator[pa.Array]:
    return (column for path in dict.fromkeys(paths) if (column := rows.column(path)) is not None)


def _first(rows: Rows, paths: Sequence[str]) -> pa.Array:
    """In each row, the first of these columns that is not empty."""
    found = None
    for column in map(column_strings, _columns(rows, paths)):
        if (empty := pc.equal(column, arrow.strings([""])[0])).true_count:
            column = pc.if_else(empty, pa.nulls(len(column), pa.string()), column)
        found = column if found is None else pc.coalesce(found, column)
        if not found.null_count:
            break
    return pa.nulls(len(rows), pa.string()) if found is None else found


def texts_of(rows: Rows, layout: Layout) -> pa.Array:
    texts = _first(rows, layout.text)
    if isinstance(rows, RecordRows) and {"retweeted_status", "referenced_tweets", "legacy"} & set(rows.names):
        texts = strings(list(map(_uncut, texts.to_pylist(), rows.records)))
    for pattern, replacement in layout.repairs:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    if layout.title:
        texts = strings(list(map(_titled, _first(rows, layout.title).to_pylist(), texts.to_pylist())))
    return texts


def _titled(title: str | None, text: str | None) -> str | None:
    """Crawlers fill an empty title with the start of the text, which must not count twice."""
    if not (title and text):
        return title or text
    return text if text.startswith(title.rstrip(".…")) else f"{title}\n{text}"


def as_stored(texts: pa.Array) -> pa.Array:
    """Spreadsheets and editors change line ends and outer spaces, which must not make a post a new one."""
    if pc.starts_with(texts, "'").true_count:
        texts = pc.replace_substring_regex(texts, ESCAPED_FORMULA, r"\1")
    texts = pc.utf8_trim(texts, " \t\r\n\0\xa0\u3000\ufeff").fill_null("")
    # Looking at the bytes first is many times quicker than the replacement.
    if len(texts) and b"\r" in texts.buffers()[2].to_pybytes():
        return pc.replace_substring_regex(texts, "\r+\n?", "\n")
    return texts


def _uncut(text: str | None, record: dict[str, Any]) -> str | None:
    """X cuts the text of a repost; the whole is in the original, where that came along."""
    original = _reposted(record)
    if not (original and (prefix := re.match(r"RT @\w+: ", text or ""))):
        return text
    paths = (*layouts()["zeeschuimer-x"].text, *layouts()["x-v1"].text)
    whole = next(filter(None, (_at(original, path) for path in paths)), None)
    return prefix[0] + whole if isinstance(whole, str) else text


def _at(value: Any, path: str) -> Any:
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _reposted(record: dict[str, Any]) -> dict[str, Any] | None:
    result = _at(record, "legacy.retweeted_status_result.result")
    if isinstance(original := record.get("retweeted_status") or _at(result, "tweet") or result, dict):
        return original
    references = objects_at(record, "referenced_tweets") + objects_at(record, "referenced_posts")
    return next((other for other in references if other.get("type") in ("retweeted", "reposted")), None)


def time_columns(rows: Rows, layout: Layout) -> Iterator[pa.Array]:
    """The columns that may hold a row's time, each joined to the clock where that is kept apart."""
    clock = next(filter(None, map(rows.name_of, layout.clock)), None)
    for path in dict.fromkeys(layout.time):
        if (column := rows.column(path)) is not None:
            is_apart = clock and clock != rows.name_of(path)
            yield dates.with_clock(column, rows.column(clock or "")) if is_apart else column


def times_of(rows: Rows, layout: Layout, zone: str, day_order: dates.DayOrder) -> pa.Array:
    times = pa.nulls(len(rows), TIME)
    zones = _first(rows, layout.zone) if _present(rows, layout.zone) else None
    for column in time_columns(rows, layout):
        if zone == WEIBO_ZONE and not (layout.weibo or layout.in_chinese):
            _check_cst(column if zones is None else zones)
        if times.null_count < len(times):
            column = pc.if_else(times.is_null(), column_strings(column), None)
        times = pc.coalesce(
            times, dates.parse_times(column, WEIBO_ZONE if layout.weibo else zone, day_order, zones)
        )
        if not times.null_count:
            break
    return times


def _is_chinese(texts: pa.Array) -> bool:
    return 2 * pc.match_substring_regex(texts, r"\p{Han}").true_count >= len(texts) - texts.null_count


def _check_cst(column: pa.Array) -> None:
    """The default zone shares `CST` with US Central time."""
    if (
        not pa.types.is_timestamp(column.type)
        and pc.match_substring(column_strings(column), "CST").true_count
    ):
        raise BadFile(
            "the time zone 'CST' has several meanings, and the posts are not in Chinese; for US Central time "
            'set timezone = "America/Chicago" in emolex.toml, and for China write the zone as +08:00'
        )


def _reposts(rows: Rows, layout: Layout, texts: pa.Array) -> pa.Array:
    def is_among(paths: Sequence[str], values: list[str]) -> pa.Array:
        return pc.is_in(
            pc.utf8_lower(pc.utf8_trim_whitespace(_first(rows, paths).fill_null(""))), strings(values)
        )

    signs = [pc.starts_with(texts, "RT @").fill_null(False)]
    signs += [pc.invert(is_among([path], _NOTHING)) for path in layout.repost if rows.name_of(path)]
    signs += [is_among([path], _FALSE) for path in layout.original if rows.name_of(path)]
    if isinstance(rows, RecordRows) and {"referenced_tweets", "referenced_posts"} & set(rows.names):
        signs.append(pa.array([_reposted(record) is not None for record in rows.records], pa.bool_()))
    return reduce(pc.or_, signs)


@dataclass(frozen=True)
class Batch:
    """The posts in some rows, and what became of the other rows."""

    posts: pa.Table
    dropped: dict[str, int]
    rejects: list[tuple[int, str]]  # line and cause
    foreign: list[str]  # the language of each post that was dropped for it


def posts_of(
    rows: Rows,
    layout: Layout,
    times: pa.Array,
    source: str,
    lang: str | None,
    detect: languages.Detector,
    extra: Mapping[str, pa.Array] | None = None,
) -> Batch:
    """`extra` are more columns for the posts, with a value for each row."""
    texts = as_stored(texts_of(rows, layout))
    if len(rows) and not times[-1].is_valid and _present(rows, layout.time):
        texts = _without_total(texts)
    columns = [
        texts,
        times,
        pc.coalesce(
            languages.codes(_first(rows, layout.language)),
            pa.scalar(None if layout.weibo and lang != "zh" else lang, pa.string()),
        ),
        pa.repeat(source, len(rows)),
        pc.utf8_trim_whitespace(_first(rows, layout.id)),
        _reposts(rows, layout, texts),
    ]
    sizes = pc.binary_length(texts)
    if (pc.max(sizes).as_py() or 0) > MAX_POST_CHARACTERS:
        sizes = pc.utf8_length(texts)
    empty, long = pc.equal(sizes, 0), pc.greater(sizes, MAX_POST_CHARACTERS)
    posts = pa.table(columns, schema=POST)
    for name, column in (extra or {}).items():
        posts = posts.append_column(name, column)
    posts = _without(posts, pc.or_(empty, long))
    if posts["lang"].null_count:
        langs = posts["lang"].combine_chunks()
        unknown = posts["text"].filter(langs.is_null()) if langs.null_count < len(langs) else posts["text"]
        found = detect(unknown.chunk(0) if unknown.num_chunks == 1 else unknown.combine_chunks())
        posts = posts.set_column(2, "lang", pc.replace_with_mask(langs, langs.is_null(), found))
    foreign = pc.invert(pc.is_in(posts["lang"], strings(resources.languages())))
    foreign_langs = posts["lang"].filter(foreign).to_pylist()
    too_long = dict.fromkeys(pc.indices_nonzero(long).to_pylist(), f"over {MAX_POST_CHARACTERS:,} characters")
    dropped = {
        "unreadable": len(rows.faults),
        "no_text": empty.true_count - len(rows.faults),
        "too_long": len(too_long),
        "other_language": len(foreign_langs),
    }
    rejects = sorted((int(rows.lines[index]), cause) for index, cause in (rows.faults | too_long).items())
    return Batch(_without(posts, foreign), dropped, rejects, foreign_langs)


def _without_total(texts: pa.Array) -> pa.Array:
    """An undated last row of a dated table may be a spreadsheet's total."""
    if texts[-1].as_py().casefold().rstrip(":： ") in _TOTALS:
        return pa.concat_arrays([texts[:-1], arrow.strings([""])])
    return texts


def _without(posts: pa.Table, unwanted: pa.Array) -> pa.Table:
    return posts.filter(pc.invert(unwanted)) if pc.any(unwanted).as_py() else posts


def posts_from_records(
    records: list[dict[str, Any]], layout: str, *, source: str, lang: str | None
) -> pa.Table:
    """A service's post objects as posts, but for those with no text or in a language that has no pack."""
    rows, known = RecordRows(records, range(len(records))), layouts()[layout]
    times = times_of(rows, known, "UTC", lambda: "mdy")
    return posts_of(rows, known, times, source, lang, languages.Detector()).posts
