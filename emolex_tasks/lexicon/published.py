"""Reading a release from where it was published.

The layout is `<address>/<lang>/<version>/`, with `<address>/<lang>/current.json` naming the current version.
"""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from emolex_tasks import resources
from emolex_tasks.common import addresses, storage
from emolex_tasks.common.errors import UserError

POINTER_FILE = "current.json"
PACKAGE_FILE = "datapackage.json"  # lists a release's other files with their SHA-256
CACHE_SECONDS = 30 * 24 * 3600  # a download that has not been loaded for this long is deleted


def download_release(address: str) -> Path:
    """A local folder with the release at `address`; for a language's folder, with its current release.

    The pointer is read on every call. A release's files are downloaded once and checked.
    """
    location = addresses.locate(address)
    try:
        with addresses.reaching(location):
            release = _find_release(location)
            return _cached_copy(release) if addresses.is_remote(release) else release
    except FileNotFoundError as error:
        raise UserError(
            f"{location} holds no whole release; check the address, or publish again with `emolex publish`"
        ) from error


def _find_release(location: Path) -> Path:
    if (location / POINTER_FILE).exists():
        return location / _plain_name(storage.read_json(location / POINTER_FILE)["current"], location)
    if (location / PACKAGE_FILE).exists():
        return location
    languages = [lang for lang in resources.languages() if (location / lang / POINTER_FILE).exists()]
    if len(languages) > 1:
        raise UserError(f"{location} has {', '.join(languages)}; name one, as in {location / languages[0]}")
    if not languages:
        raise FileNotFoundError(location)
    return _find_release(location / languages[0])


def _plain_name(name: object, where: Path) -> str:
    """Names come from the store, and must not lead out of their folder."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name)):
        raise UserError(f"{where} holds no release that emolex wrote: it lists {name!r}")
    return name


def _cached_copy(release: Path) -> Path:
    package = (release / PACKAGE_FILE).read_bytes()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "emolex", "releases")
    copy = cache / storage.fingerprint(package)
    if not copy.exists():
        try:
            _download(release, package, copy)
        except OSError:
            if not copy.exists():  # else another process finished the same download first
                raise
        for other in cache.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > CACHE_SECONDS:
                    storage.remove(other)
    os.utime(copy)
    return copy


def _download(release: Path, package: bytes, copy: Path) -> None:
    with storage.atomic(copy) as folder:
        folder.mkdir()
        (folder / PACKAGE_FILE).write_bytes(package)
        for resource in json.loads(package)["resources"]:
            name = _plain_name(resource["path"], release)
            (folder / name).write_bytes((release / name).read_bytes())
            if f"sha256:{storage.file_digest(folder / name)}" != resource["hash"]:
                raise UserError(f"{release / name} is damaged; delete it and run `emolex publish`")
