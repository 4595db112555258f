"""Tell a file's format from its content, and read it as batches of rows."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.sources.files import delimited, opening, records, rows
from emolex_tasks.sources.files.opening import BadFile, Member
from emolex_tasks.sources.files.rows import HEADER_ROWS, Rows, TableRows

BATCH_ROWS = 65_536
MAX_SHEET_CELLS = 30_000_000  # a workbook is held in memory whole

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype html|html)", re.I)
_WEIBOSPIDER_USER = re.compile(r"用户信息.?\s+用户昵称(?s:.*?)微博内容[:：] ?\n")
_WEIBOSPIDER_POST_END = re.compile(
    r"\n微博位置[:：].*\n发布时间[:：] ?(.*)\n(?:(?:点赞数|转发数|评论数|发布工具)[:：].*\n)+"
)


@dataclass(frozen=True)
class Part:
    """One table: a file, a file in an archive, or a sheet."""

    name: str
    _read: Callable[[], Iterable[Rows]]

    def batches(self) -> Iterator[Rows]:
        """Reads from the start each time it is called."""
        with opening.blaming(self.name):
            yield from self._read()


def parts(path: Path, wanted: Iterable[str], encoding: str | None) -> Iterator[Part]:
    """The tables in a file. `wanted` are column names that give a header away."""
    names = frozenset(map(rows.fold, wanted))
    with opening.blaming(path):
        for member in opening.members(path):
            if is_parquet(member):
                yield Part(member.name, partial(read_parquet, member))
            elif is_workbook(member):
                yield from _sheet_parts(member, names)
            else:
                yield Part(
                    member.name, partial(_read_text, member, encoding or opening.find_encoding(member), names)
                )


def is_parquet(member: Member) -> bool:
    return member.magic() == b"PAR1"


def is_workbook(member: Member) -> bool:
    return member.magic() in _WORKBOOK_MAGIC


def _seekable(member: Member) -> IO[bytes]:
    stream = member.open()
    if isinstance(stream, io.BufferedReader):
        return stream
    stream.close()
    whole = io.BytesIO()
    for chunk in member.chunks():
        if whole.write(chunk) and whole.tell() > opening.MAX_UNPACKED_BYTES:
            raise BadFile(f"{member.name} is too large to read inside an archive; unpack it yourself first")
    whole.seek(0)
    return whole


def read_parquet(member: Member) -> Iterator[Rows]:
    try:
        with _seekable(member) as stream:
            file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield TableRows(file.schema_arrow.empty_table(), [])
            line = 1
            for batch in file.iter_batches(BATCH_ROWS):
                batch.validate(full=True)
                yield TableRows(pa.table(batch), range(line, line + len(batch)))
                line += len(batch)
    except (pa.ArrowException, UnicodeError) as error:
        raise OSError(" ".join(str(error).split())) from error


def read_sheets(member: Member) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the cells of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with _seekable(member) as stream:
            if zipfile.is_zipfile(stream):
                _check_workbook_size(member, zipfile.ZipFile(stream))
            stream.seek(0)
            book = CalamineWorkbook.from_filelike(stream)
        for name in book.sheet_names:
            values = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            cells = [
                [cell if type(cell) is str else rows.as_text(cell) or "" for cell in row] for row in values
            ]
            if any(map(rows.filled, cells)):
                yield name, cells
    except CalamineError as error:
        raise BadFile(
            f"{member.name} is not a workbook that can be read ({error}); save it as CSV"
        ) from error


def _check_workbook_size(member: Member, archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > opening.MAX_UNPACKED_BYTES:
        raise BadFile(f"{member.name} unpacks to over {opening.MAX_UNPACKED_BYTES >> 20} MB; save it as CSV")
    for name in archive.namelist():
        with archive.open(name) as sheet:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096)):
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise BadFile(f"{member.name} spans over {MAX_SHEET_CELLS:,} cells; save it as CSV")


def _sheet_parts(member: Member, wanted: frozenset[str]) -> list[Part]:
    """Every sheet whose header has a wanted name, or else the first."""
    sheets = [
        (name, cells, header)
        for name, cells in read_sheets(member)
        if (header := rows.find_header(cells, wanted)) is not None
    ]
    known = [rows.known_names(cells[header], wanted) for _, cells, header in sheets]
    chosen = [sheet for sheet, count in zip(sheets, known, strict=True) if count == max(known) > 0] or sheets[
        :1
    ]
    return [
        Part(
            f"{member.name}, sheet {name}" if len(sheets) > 1 else member.name,
            partial(_read_sheet, cells, header, wanted),
        )
        for name, cells, header in chosen
    ]


def _read_sheet(cells: list[list[str]], header: int, wanted: frozenset[str]) -> Iterator[Rows]:
    names = rows.header_names(cells[header], cells[header + 1 : header + HEADER_ROWS])
    if rows.lacks_header(names, wanted):
        names, header = ["text"], -1
    for start in range(header + 1, len(cells) + 1, BATCH_ROWS):
        yield rows.under_header(names, enumerate(cells[start : start + BATCH_ROWS], start + 1))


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
    header = rows.find_header(sample, wanted)
    if header is None:
        return False
    share, width = delimited.usual_width(sample[header:])
    if not rows.known_names(sample[header], wanted):
        return "text" not in wanted or (dialect.separator == "\t" and share > 0.9 and len(sample) > 1)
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
