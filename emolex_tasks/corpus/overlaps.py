"""The rows that were dropped as duplicates: which stored post each is, with its own source and id."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace

# The stored post's key, and its id at this source.
OVERLAP = pa.schema({"key": pa.uint64(), "source": pa.string(), "source_id": pa.string()})


def _folder(workspace: Workspace) -> Path:
    return workspace.corpus / "overlaps"


def _read(path: Path) -> pa.Table:
    try:
        return feather.read_table(path, memory_map=False) if path.exists() else OVERLAP.empty_table()
    except pa.ArrowException as error:
        raise UserError(f"{path} is damaged; restore it, or delete it and import your files again") from error


def _write(path: Path, overlaps: pa.Table) -> None:
    with storage.atomic(path) as temporary:
        feather.write_feather(overlaps, temporary, compression="zstd")


def _files(workspace: Workspace) -> Iterator[Path]:
    return _folder(workspace).glob("[!.]*.arrow")


def overlaps_of(posts: pa.Table, stored_keys: np.ndarray, chosen: np.ndarray) -> pa.Table:
    return pa.table([stored_keys, posts["source"], posts["source_id"]], schema=OVERLAP).filter(chosen)


def read_overlaps(workspace: Workspace) -> pa.Table:
    return pa.concat_tables([OVERLAP.empty_table(), *map(_read, _files(workspace))])


def add_overlaps(workspace: Workspace, overlaps: pa.Table) -> None:
    """A file for each source, so that the cost does not grow with the number of sources."""
    for source in pc.unique(overlaps["source"]).drop_null().to_pylist():
        path = _folder(workspace) / f"{storage.fingerprint(source)}.arrow"
        before = _read(path)
        new = overlaps.filter(
            pc.and_not(pc.equal(overlaps["source"], source), pc.is_in(overlaps["key"], before["key"]))
        )
        if len(new):
            _write(path, pa.concat_tables([before, new]))


def keep_overlaps(workspace: Workspace, stored_keys: np.ndarray) -> None:
    """Delete what is known about posts that are no longer stored."""
    gone = np.setdiff1d(read_overlaps(workspace)["key"].to_numpy(), stored_keys)
    for path in list(_files(workspace)) if len(gone) else []:
        before = _read(path)
        places = np.searchsorted(gone, keys := before["key"].to_numpy()).clip(max=len(gone) - 1)
        rest = before.filter(gone[places] != keys)
        if not len(rest):
            path.unlink()
        elif len(rest) < len(before):
            _write(path, rest)
