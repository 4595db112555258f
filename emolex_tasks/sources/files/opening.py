"""From a path to UTF-8 bytes: folders, globs, archives and encodings."""

import bz2
import codecs
import glob
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any

from emolex_tasks.common import addresses
from emolex_tasks.common.errors import UserError

CHUNK_BYTES = 8 * 2**20
MAX_RECORD_BYTES = 128 * 2**20  # one line, or one JSON value
# An archive may unpack to this size or this multiple of its own, whichever is more.
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_UNPACKED_RATIO = 100

_SAMPLE_BYTES = 2**16
_SURE = 0.3  # chardet's wrong guesses about damaged UTF-8 stayed below this confidence
_EXCEL_ENCODINGS = ("cp1252", "cp1251", "gb18030", "big5hkscs")
_UTF8_REMAINS = re.compile(rb"\xf0[^\xa1-\xfe]|\xe2\x80|[a-z]\xc3")  # of an emoji, a curly quote or an accent
_READABLE = re.compile(
    r"\.(csv|tsv|txt|json|jsonl|ndjson|parquet|xlsx?|ods|db|sqlite3?|zip|gz|zst|bz2|xz)$", re.I
)
_NOT_POSTS = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|(readme|licen[cs]e|users|user_id_list)\.\w+$|thumbs\.db$)"
    r"|\.(db|sqlite3?)-(wal|shm|journal)$|_(creators?|contacts)_\d{4}-\d\d-\d\d\.\w+$",
    re.I,
)
_X_ARCHIVE_POSTS = re.compile(r"(^|/)tweets?(-part\d+)?\.js$")

# Undecodable bytes become a byte that is never valid UTF-8, so that only their row is rejected.
codecs.register_error("emolex.mark", lambda error: ("\udcff", error.end))  # type: ignore[attr-defined]


class BadFile(UserError):
    """A file that cannot be read as it is. The fault is the file's, not the workspace's."""


@dataclass(frozen=True)
class Member:
    """A file, or one file of an archive, that can be opened any number of times."""

    name: str  # as messages show it
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    most_bytes: float = float("inf")
    path: Path | None = None  # where its bytes are on this machine, unless it is packed

    @property
    def suffix(self) -> str:
        return PurePath(re.sub(r"\.(gz|zst|bz2|xz)$", "", self.name.lower())).suffix

    def chunks(self, size: int | None = None) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(size or CHUNK_BYTES):
                if self.most_bytes < float("inf") and stream.tell() > self.most_bytes:
                    raise too_large(self.name)
                yield chunk

    def magic(self) -> bytes:
        with self.open() as stream:
            return stream.read(16)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A file with these bytes, for the formats that are not read from start to end."""
        if self.path:
            yield self.path
            return
        with TemporaryDirectory(prefix="emolex-") as folder:
            with (path := Path(folder, "unpacked")).open("wb") as copy:
                copy.writelines(self.chunks())
            yield path


def too_large(name: object) -> BadFile:
    return BadFile(f"{name} unpacks to over {MAX_UNPACKED_RATIO} times its size; unpack it yourself first")


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Turn the ways in which reading fails into one line that names the file."""
    try:
        yield
    except addresses.Unreachable:
        raise
    except FileNotFoundError as error:
        raise BadFile(f"{name}: no such file") from error
    except PermissionError as error:
        raise BadFile(f"{name}: permission denied; give this user access to it") from error
    except RecursionError as error:
        raise BadFile(f"{name} is nested too deeply to be posts") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
        raise BadFile(f"{name} is damaged or incomplete ({error}); copy or export it again") from error


def is_hidden(name: str) -> bool:
    """Whether a name inside a folder or archive is a system's, an editor's or a crawler's side file."""
    return bool(_NOT_POSTS.search(name))


def worth_reading(names: Iterable[str]) -> list[str]:
    """The names, among a folder's or an archive's, that may hold posts."""
    visible = sorted(name for name in names if not is_hidden(name))
    # An X archive also holds direct messages, so nothing else in it is opened.
    return list(filter(_X_ARCHIVE_POSTS.search, visible)) or list(filter(_READABLE.search, visible))


def files_in(folder: Path) -> list[Path]:
    with addresses.reaching(folder):
        names = ["/".join(path.parts[len(folder.parts) :]) for path in folder.rglob("*") if path.is_file()]
    return [folder / name for name in worth_reading(names)]


def expand(paths: Iterable[Path | str]) -> list[Path]:
    """The files that some paths, folders, globs and addresses name, each once."""
    found: list[Path] = []
    for given in paths:
        with addresses.reaching(path := addresses.locate(given)):
            if not (matches := [path] if path.exists() else _glob(path)):
                raise BadFile(f"{given}: no such file")
            files = [file for match in matches for file in (files_in(match) if match.is_dir() else [match])]
        if not files:
            raise _holds_no_posts(given)
        found += files
    return list(dict.fromkeys(path.absolute() for path in found))


def _glob(pattern: Any) -> list[Path]:
    if addresses.is_remote(pattern):
        return [pattern.with_segments(name) for name in sorted(pattern.fs.glob(pattern.path))]
    return sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207


def _holds_no_posts(name: object) -> BadFile:
    return BadFile(f"{name} holds no CSV, TSV, Excel, JSON, Parquet, SQLite or text file")


def members(path: Path) -> Iterator[Member]:
    """The file itself, unpacked if it is compressed; or each file of a zip that may hold posts."""
    with addresses.local_copy(path) as local:
        if local.exists() and not local.is_file():
            raise BadFile(f"{path} is a folder or a pipe; name a file")
        most = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * local.stat().st_size)
        whole = Member(str(path), lambda: local.open("rb"), path=local)
        if not whole.magic().startswith(b"PK\x03\x04"):
            yield _unpacked(whole, most)
            return
        with zipfile.ZipFile(local) as archive:
            if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                yield whole
                return
            entries = [archive.getinfo(name) for name in worth_reading(archive.namelist())]
            if not entries:
                raise _holds_no_posts(path)
            if any(entry.flag_bits & 1 for entry in entries):
                raise BadFile(f"{path} has a password; unpack it yourself first")
            if sum(entry.file_size for entry in entries) > most:
                raise too_large(path)
            for entry in entries:
                packed = Member(f"{path}/{entry.filename}", partial(archive.open, entry))
                yield _unpacked(packed, most / len(entries))


@contextmanager
def _open_zstd(stream: IO[bytes]) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        # Reddit's dumps are written with a window of 2 GB.
        with zstd.open(stream, options={zstd.DecompressionParameter.window_log_max: 31}) as unpacked:
            yield unpacked
    except zstd.ZstdError as error:
        raise OSError(error) from error


_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstd,
}


def _unpacked(member: Member, most_bytes: float) -> Member:
    magic = member.magic()
    if not (unpack := next((way for sign, way in _COMPRESSIONS.items() if re.match(sign, magic)), None)):
        return member

    @contextmanager
    def open_unpacked() -> Iterator[IO[bytes]]:
        with member.open() as packed, unpack(packed) as stream:
            yield stream

    return Member(member.name, open_unpacked, most_bytes)


def find_encoding(member: Member) -> str:
    """chardet's guess about the first lines that are not ASCII."""
    chunks = dropwhile(lambda chunk: chunk.isascii(), member.chunks(_SAMPLE_BYTES))
    head = b"".join(islice(chunks, 2))
    sample = b"".join(line for line in head.splitlines(keepends=True) if not line.isascii())
    # chardet takes a tenth of the start-up time to load, and rules UTF-8 out for one cut emoji.
    valid, used = codecs.utf_8_decode(sample, "ignore", len(head) < 2 * _SAMPLE_BYTES)
    damaged, beyond_ascii = (
        used - len(valid.encode()),
        len(valid.encode()) - len(valid.encode("ascii", "ignore")),
    )
    if sample.startswith(codecs.BOM_UTF8) or 10 * damaged <= beyond_ascii:
        return "utf-8"
    import chardet

    guess = chardet.detect(sample, prefer_superset=True, compat_names=False, no_match_encoding=None)
    if found := guess["encoding"]:
        # A few curly quotes or a short word list never make it sure, and Excel writes many such files.
        text = sample.decode(found, "replace")
        usual = next((name for name in _EXCEL_ENCODINGS if sample.decode(name, "replace") == text), None)
        if guess["confidence"] >= _SURE or (usual and not _UTF8_REMAINS.search(sample)):
            return usual or found
    raise BadFile(
        f"{member.name} is not text, or its encoding is unclear; save it as UTF-8, "
        "or name the encoding with --encoding (such as utf-8, gbk or mac-roman)"
    )


def utf8_chunks(member: Member, encoding: str) -> Iterator[bytes]:
    """The member as UTF-8 with no byte-order mark. Chunks may end anywhere."""
    try:
        "".encode(encoding)
        codec = codecs.lookup(encoding)
    except LookupError as error:
        raise UserError(f"no encoding {encoding!r}; try utf-8, gbk, big5, utf-16 or cp1252") from error
    chunks = member.chunks()
    if not codec.name.startswith("utf-8"):
        texts = codecs.iterdecode(chunks, encoding, "emolex.mark")
        chunks = (text.encode("utf-8", "surrogateescape") for text in texts)
    try:
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks
    except UnicodeError as error:
        raise BadFile(f"{member.name} is not in {encoding} ({error})") from error


def blocks(name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes in runs of whole lines."""
    rest = b""
    for chunk in chunks:
        # A final CR may be half of a CRLF.
        end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if end:
            yield rest + memoryview(chunk)[:end]
            rest = b""
        rest += chunk[end:]
        if len(rest) > MAX_RECORD_BYTES:
            raise BadFile(f"{name} has a line of over {MAX_RECORD_BYTES >> 20} MB; write one post per line")
    if rest:
        yield rest
