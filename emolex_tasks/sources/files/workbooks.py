"""Excel and OpenDocument workbooks, which are held in memory whole."""

import re
import zipfile
from collections.abc import Iterator

from emolex_tasks.sources.files import opening, rows
from emolex_tasks.sources.files.opening import BadFile, Member

MAX_SHEET_CELLS = 30_000_000


def read_sheets(member: Member) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the cells of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with member.on_disk() as path, path.open("rb") as stream:
            if zipfile.is_zipfile(stream):
                _check_size(member, zipfile.ZipFile(stream))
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


def _check_size(member: Member, archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > opening.MAX_UNPACKED_BYTES:
        raise BadFile(f"{member.name} unpacks to over {opening.MAX_UNPACKED_BYTES >> 20} MB; save it as CSV")
    if _shared_text_bytes(archive) > 2 * opening.MAX_UNPACKED_BYTES:
        raise BadFile(
            f"{member.name} holds over {opening.MAX_UNPACKED_BYTES >> 19} MB of text; save it as CSV"
        )
    for name in archive.namelist():
        with archive.open(name) as sheet:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096)):
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise BadFile(f"{member.name} spans over {MAX_SHEET_CELLS:,} cells; save it as CSV")


def _shared_text_bytes(archive: zipfile.ZipFile) -> int:
    """A workbook stores a repeated text once, but it is read into each of its cells."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return 0
    sizes = list(map(len, archive.read("xl/sharedStrings.xml").split(b"<si>")[1:]))
    sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
    used = (
        int(cell[1]) for sheet in sheets for cell in re.finditer(rb't="s"[^<>]{0,99}><v>(\d{1,9})', sheet)
    )
    return sum(sizes[number] for number in used if number < len(sizes))
