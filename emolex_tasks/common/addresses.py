"""Paths that may be fsspec addresses, such as `s3://bucket/posts.csv`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from emolex_tasks.common.errors import UserError

_ADDRESS = re.compile(r"(?P<protocol>[a-z][a-z0-9+]+)://(?P<password>[^/@]*:[^@]*@)?", re.I)
_SIGNED = re.compile(r"[?&][\w-]*(sig|signature|token|key|password|credential)=", re.I)
_REFUSED_LOGIN = re.compile(r"credential|forbidden|access ?(key|denied)|signature|unauthori[sz]ed", re.I)


class Unreachable(OSError):
    """A remote store failed or refused. The fault is not the file's, and a later try may work."""


def locate(given: Path | str) -> Path:
    """A local path, or for an address a `UPath`, which has the same methods.

    >>> locate("memory://exports/posts.csv").name
    'posts.csv'
    """
    if not isinstance(given, str):
        return given if is_remote(given) else given.expanduser()
    if not (address := _ADDRESS.match(given)):
        return Path(given).expanduser()
    protocol = address["protocol"].lower()
    if address["password"] or _SIGNED.search(given):
        # Addresses are shown in messages and saved with the corpus.
        raise UserError(
            f"a {protocol}:// address must not hold a password or a token; set it in the environment"
        )
    import fsspec
    from upath import UPath

    try:
        fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        remedy = "pip install 'emolex[s3]'" if protocol in ("s3", "s3a") else error
        raise UserError(f"{protocol}:// addresses need a driver: {remedy}") from error
    except ValueError as error:
        raise UserError(f"{protocol}:// is not a kind of address that fsspec knows") from error
    path: Any = UPath(protocol + given[len(protocol) :], use_listings_cache=False)
    return Path(path.path) if protocol in ("file", "local") else path


def is_remote(path: Path) -> bool:
    return bool(getattr(path, "protocol", ""))


@contextmanager
def reaching(path: Path) -> Iterator[None]:
    """Turn a driver's failure into `Unreachable`. The drivers' exceptions share no base class."""
    try:
        yield
    except (FileNotFoundError, UserError, Unreachable):
        raise
    except Exception as error:
        if not is_remote(path):
            raise
        cause = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, PermissionError) or _REFUSED_LOGIN.search(cause):
            cause = f"access was refused ({cause}); check the credentials in the environment"
        raise Unreachable(f"{path}: {cause}") from error


@contextmanager
def local_copy(path: Path) -> Iterator[Path]:
    """The path itself, or a temporary download of a remote file."""
    if not is_remote(path):
        yield path
        return
    remote: Any = path
    with TemporaryDirectory(prefix="emolex-") as folder:
        with reaching(path):
            remote.fs.get_file(remote.path, str(copy := Path(folder, "download")))
        yield copy
