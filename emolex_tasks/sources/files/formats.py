"""Tell a file's format from its content, and read it as batches of rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from emolex_tasks.sources.files import delimited, headers, opening, records, rows, workbooks
from emolex_tasks.sources.files.headers import HEADER_ROWS
from emolex_tasks.sources.files.opening import BadFile, Member
from emolex_tasks.sources.files.rows import BATCH_ROWS, Rows, TableRows

_MARKUP = re.compile(r"\s*<(\?xml|!doctype html|html)", re.I)
_WEIBOSPIDER_USER = re.compile(r"用户信息.?\s+用户昵称(?s:.*?)微博内容[:：] ?\n")
_WEIBOSPIDER_POST_END = re.compile(
    r"\n微博位置[:：].*\n发布时间[:：] ?(.*)\n(?:(?:点赞数|转发数|评论数|发布工具)[:：].*\n)+"
)


@dataclass(frozen=True)
class Part:
    """One table: a file, a file in an archive, a sheet, or a table of a database."""

    name: str
    _read: Callable[[], Iterable[Rows]]
    table: str = ""  # its name in its database
    is_headerless: bool = False

    def names(self) -> list[str]:
        return next(self.batches()).names

    def batches(self) -> Iterator[Rows]:
        """Reads from the start each time it is called."""
        with opening.blaming(self.name):
            yield from self._read()


def parts(
    path: Path,
    wanted: Iterable[str],
    encoding: str | None,
    choose_tables: Callable[[str, list[Part]], list[Part]] | None = None,
) -> Iterator[Part]:
    """The tables in a file. `wanted` are column names that give a header away.

    `choose_tables` picks among a database's tables; by default, those with the most wanted names are read.
    """
    names = frozenset(map(rows.fold, wanted))
    with opening.blaming(path):
        for member in opening.members(path):
            if is_parquet(member):
                yield Part(member.name, partial(read_parquet, member))
            elif is_workbook(member):
                yield from _best_named(_sheets(member, names), names)
            elif member.magic() == b"SQLite format 3\0":
                with member.on_disk() as file:
                    tables = _database_tables(member.name, file)
                    yield from (
                        choose_tables(member.name, tables) if choose_tables else _best_named(tables, names)
                    )
            else:
                yield Part(
                    member.name, partial(_read_text, member, encoding or opening.find_encoding(member), names)
                )


def is_parquet(member: Member) -> bool:
    return member.magic().startswith(b"PAR1")


def is_workbook(member: Member) -> bool:
    return member.magic().startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_parquet(member: Member) -> Iterator[Rows]:
    from emolex_tasks.sources.files import parquet

    return parquet.read(member)


def _database_tables(name: str, file: Path) -> list[Part]:
    from emolex_tasks.sources.files import sqlite

    return [
        Part(f"{name}, table {table}", partial(sqlite.read, name, file, table), table)
        for table in sqlite.table_names(name, file)
    ]


def _best_named(tables: list[Part], wanted: frozenset[str]) -> list[Part]:
    """Every table with the most wanted names, or else the first."""
    known = [0 if part.is_headerless else headers.known_names(part.names(), wanted) for part in tables]
    return [part for part, count in zip(tables, known, strict=True) if count == max(known) > 0] or tables[:1]


def _sheets(member: Member, wanted: frozenset[str]) -> list[Part]:
    sheets = list(workbooks.read_sheets(member))
    return [
        Part(
            f"{member.name}, sheet {name}" if len(sheets) > 1 else member.name,
            partial(_read_sheet, cells, header),
            is_headerless=not header.is_written,
        )
        for name, cells in sheets
        if (header := headers.find_header(cells, wanted))
    ]


def _read_sheet(cells: list[list[str]], header: headers.Header) -> Iterator[Rows]:
    yield rows.under_header(header.names, [])
    if header.doubtful:
        yield rows.under_header(header.names, [(row + 1, headers.ABOVE_HEADER) for row in header.doubtful])
    for start in range(header.start, len(cells), BATCH_ROWS):
        yield rows.under_header(header.names, enumerate(cells[start : start + BATCH_ROWS], start + 1))


def text_head(member: Member, encoding: str) -> tuple[list[str], Iterator[bytes]]:
    """The first lines, and all of the text in chunks."""
    chunks = opening.utf8_chunks(member, encoding)
    seen: list[bytes] = []
    while sum(map(len, seen)) < 2**18 and (chunk := next(chunks, None)) is not None:
        seen.append(chunk)
    start = b"".join(seen)[: 2**18]
    if start.count(0) > max(8, len(start) // 10):
        raise BadFile(f"{member.name} is not text; if it is UTF-16, say so with --encoding utf-16-le")
    return delimited.split_lines(start), chain(seen, chunks)


def is_json(member: Member, head: list[str]) -> bool:
    return member.suffix in (".json", ".jsonl", ".ndjson") or records.looks_like_json("".join(head))


def _read_text(member: Member, encoding: str, wanted: frozenset[str]) -> Iterable[Rows]:
    head, chunks = text_head(member, encoding)
    if _MARKUP.match("".join(head[:HEADER_ROWS])):
        raise BadFile(f"{member.name} is XML or a web page, not a table of posts; save it as CSV")
    if is_json(member, head):
        return records.read(member.name, chunks, head, wanted)
    blocks = opening.blocks(member.name, chunks)
    if _WEIBOSPIDER_USER.match("".join(head[:HEADER_ROWS]).replace("\r\n", "\n")):
        return _read_weibospider(blocks)
    dialect = delimited.find_dialect(head, wanted)
    if member.suffix in (".csv", ".tsv") or _is_table(delimited.first_rows(head, dialect), dialect, wanted):
        return delimited.read(blocks, head, dialect, wanted)
    return _read_plain(blocks)


def _is_table(sample: list[list[str]], dialect: delimited.Dialect, wanted: frozenset[str]) -> bool:
    """Whether a `.txt` is a table, as Excel saves one, rather than a post per line."""
    header = headers.header_row(sample, wanted)
    if header is None:
        return False
    share, width = delimited.usual_width(sample[header:])
    if not headers.known_names(sample[header], wanted):
        is_asked_for = "text" not in wanted or headers.is_by_number(wanted)
        return is_asked_for or (dialect.separator == "\t" and share > 0.9 and len(sample) > 1)
    at_top = not any(map(rows.filled, sample[:header]))
    is_names = all(len(cell) < 40 for cell in sample[header])
    return is_names and ((at_top and width > 1) or (width == len(sample[header]) and (at_top or width > 1)))


def _read_plain(blocks: Iterable[bytes]) -> Iterator[Rows]:
    line = 1
    for block in blocks:
        lines = iter(block.splitlines())
        while batch := list(islice(lines, 4 * BATCH_ROWS)):
            faults = {}
            try:
                texts = pa.array(batch, pa.binary()).cast(pa.string())
            except pa.ArrowInvalid:
                decoded = [text.decode("utf-8", "surrogateescape") for text in batch]
                faults = {i: rows.BAD_BYTES for i, text in enumerate(decoded) if delimited.is_undecoded(text)}
                texts = rows.strings([None if i in faults else text for i, text in enumerate(decoded)])
            yield TableRows(pa.table({"text": texts}), range(line, line + len(batch)), faults)
            line += len(batch)


def _read_weibospider(blocks: Iterable[bytes]) -> Iterator[Rows]:
    """weiboSpider's TXT, where a few labelled lines follow each post, as the columns of its CSV."""
    names, line, rest = ["微博id", "微博正文", "发布时间"], 1, ""
    for block in blocks:
        text = rest + block.decode("utf-8", "surrogateescape").replace("\r\n", "\n")
        found: list[delimited.Row] = []
        start = 0
        for end in _WEIBOSPIDER_POST_END.finditer(text):
            post = _WEIBOSPIDER_USER.sub("", text[start : end.start()])
            post = re.sub(r"^(\s*(点赞数|转发数|评论数|发布工具)[:：].*)+", "", post).strip()
            found.append((line, rows.BAD_BYTES if delimited.is_undecoded(post) else ["", post, end[1]]))
            line, start = line + text.count("\n", start, end.end()), end.end()
        rest = text[start:]
        yield rows.under_header(names, found)
    if _WEIBOSPIDER_USER.sub("", rest).strip():
        yield rows.under_header(names, [(line, "the file ends in the middle of a post")])
