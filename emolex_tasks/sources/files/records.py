"""JSON and JSON Lines: streaming the values, and taking the posts out of an API's pages."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from emolex_tasks.sources.files import opening
from emolex_tasks.sources.files.opening import BadFile
from emolex_tasks.sources.files.rows import BAD_BYTES, RecordRows, fold

# Keys under which a page lists its posts, or an event or archive wraps one.
_ENVELOPES = {"data", "statuses", "weibo", "posts", "feed", "tweets", "tweet", "post", "mblog", "cards"}
_ENVELOPES |= {"messages", "commit", "payload", "meta"}
_OWN_TEXT = frozenset({"text", "full_text", "content", "rawContent", "record"})
_X_ARCHIVE_PREFIX = r"\s*(?:window\.YTD\.[\w.]+\s*=)?"
_STARTS_LIKE_JSON = re.compile(_X_ARCHIVE_PREFIX + r'\s*(\[\s*)?\{\s*("[^"\n]*"\s*:|\})')
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)  # scrapers leave raw tabs and line breaks in strings


def looks_like_json(head: str) -> bool:
    return bool(_STARTS_LIKE_JSON.match(head))


def read(name: str, chunks: Iterable[bytes], head: list[str], wanted: frozenset[str]) -> Iterator[RecordRows]:
    """`head` is the first lines, which show whether each line is a value of its own."""
    first = [line.rstrip() for line in head if line.strip()][:5]
    if (
        first
        and not first[0].lstrip().startswith(("[", "window."))
        and any(line.startswith("{") and line.endswith("}") for line in first)
    ):
        return _read_lines(name, chunks, wanted)
    return _read_document(name, chunks, wanted)


def _read_lines(name: str, chunks: Iterable[bytes], wanted: frozenset[str]) -> Iterator[RecordRows]:
    line = 1
    for block in opening.blocks(name, chunks):
        lines = block.splitlines()
        numbers = range(line, line + len(lines))
        line += len(lines)
        try:
            values, kept = list(map(msgspec.json.Decoder().decode, lines)), list(numbers)
        except (ValueError, RecursionError):
            values = [_decode_line(text) for text in lines if text.strip()]
            kept = [number for number, text in zip(numbers, lines, strict=True) if text.strip()]
        yield _batch(values, kept, wanted)


def _decode_line(line: bytes) -> Any:
    """Python's parser also takes NaN and half an emoji. A fault is returned, not raised."""
    try:
        return _DECODER.decode(line.decode("utf-8-sig").rstrip(", \t"))
    except UnicodeError:
        return ValueError(BAD_BYTES)
    except RecursionError:
        return ValueError("nested too deeply")
    except ValueError as error:
        return ValueError(f"not JSON: {getattr(error, 'msg', error)}")


def _read_document(name: str, chunks: Iterable[bytes], wanted: frozenset[str]) -> Iterator[RecordRows]:
    """The items of arrays, and values that follow one another, without holding more than one whole."""
    texts = codecs.iterdecode(chunks, "utf-8")
    text, line, in_array, at_end, tried = "", 1, False, False, 0
    while not at_end:
        try:
            more = next(texts, None)
        except UnicodeError as error:
            raise BadFile(f"{name} has {BAD_BYTES}; name the right one with --encoding") from error
        if more and not text and line == 1:
            more = re.sub(rf"^{_X_ARCHIVE_PREFIX}", lambda match: "\n" * match[0].count("\n"), more)
        text, at_end = text + (more or ""), more is None
        too_long = len(text) > opening.MAX_RECORD_BYTES
        if len(text) < 2 * tried and not (at_end or too_long):
            continue  # one long value: parse it again only when there is twice as much
        values, numbers = list[Any](), list[int]()
        position = counted = 0
        while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if text[position] == "[]"[in_array]:
                in_array, position = not in_array, position + 1
                continue
            try:
                value, end = _DECODER.raw_decode(text, position)
            except ValueError as error:
                if at_end or (too_long and not values):
                    raise _broken(
                        name, error, line + text.count("\n", counted, getattr(error, "pos", 0)), at_end
                    ) from error
                break
            if end == len(text) and not at_end:
                break  # a number may go on in the next chunk
            line, counted = line + text.count("\n", counted, position), position
            values.append(value)
            numbers.append(line)
            position = end
        line, text = line + text.count("\n", counted, position), text[position:]
        tried = len(text)
        yield _batch(values, numbers, wanted)
    if in_array:
        raise BadFile(f"{name} ends before its list does; copy or export it again")


def _broken(name: str, error: ValueError, line: int, at_end: bool) -> BadFile:
    size = "" if at_end else f", or one value is over {opening.MAX_RECORD_BYTES >> 20} MB"
    cause = getattr(error, "msg", error)
    return BadFile(
        f"{name}, line {line}: not valid JSON ({cause}){size}; repair it, or save it as JSON Lines"
    )


def _batch(values: list[Any], numbers: list[int], wanted: frozenset[str]) -> RecordRows:
    if len(values) > 1 and set(map(type, values)) == {dict}:
        flat = RecordRows(values, numbers)
        if _ENVELOPES.isdisjoint(flat.names) and wanted.intersection(map(fold, flat.names)):
            return flat  # the usual case, with no look at each record
    records: list[dict[str, Any]] = []
    lines, faults = [], {}
    for line, value in zip(numbers, values, strict=True):
        for record in _unwrap(value, wanted):
            if isinstance(record, str):
                record = {"text": record}
            elif not isinstance(record, dict):
                faults[len(records)] = str(record) if isinstance(record, ValueError) else "not a JSON object"
                record = {}
            records.append(record)
            lines.append(line)
    return RecordRows(records, lines, faults)


def _unwrap(value: Any, wanted: frozenset[str]) -> list[Any]:
    """The records in one JSON value."""
    if not isinstance(value, dict):
        return [value]
    fields = value.values()
    if value and all(isinstance(field, dict | list) for field in fields) and wanted & set(map(fold, value)):
        # A column per key, as pandas writes by default.
        columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in value.items()}
        index = dict.fromkeys(key for column in columns.values() for key in column)
        if all(str(key).isdigit() for key in index):
            return [{name: column.get(key) for name, column in columns.items()} for key in index]
    if not _OWN_TEXT.isdisjoint(value) or any(
        isinstance(v, str) and fold(k) in wanted for k, v in value.items()
    ):
        return [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = list(map(str, value["columns"]))
        return [
            dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]
        ]
    for key, field in value.items():
        listed = isinstance(field, list) and field and isinstance(field[0], dict)
        if (key in _ENVELOPES and key != "meta" and isinstance(field, dict | list)) or (
            listed
            and not wanted.isdisjoint(map(fold, field[0]))
            and _ENVELOPES.isdisjoint(value.keys() - {"meta"})
        ):
            items = field if isinstance(field, list) else [field]
            return _with_originals([post for item in items for post in _unwrap(item, wanted)], value)
    return [] if isinstance(value.get("meta"), dict) and "result_count" in value["meta"] else [value]


def _with_originals(posts: list[Any], page: dict[str, Any]) -> list[Any]:
    """Put the posts that an X page includes into those that refer to them, as `twarc2 flatten` does."""
    included = {str(post.get("id")): post for post in objects_at(page.get("includes"), "tweets")}
    for post in posts if included else []:
        for reference in objects_at(post, "referenced_tweets"):
            reference["text"] = included.get(str(reference.get("id")), {}).get("text")
    return posts


def objects_at(record: Any, key: str) -> list[dict[str, Any]]:
    found = record.get(key) if isinstance(record, dict) else None
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
