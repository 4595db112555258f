"""Adding file after file, at a cost for each that does not grow with the number before it."""

from collections.abc import Iterable

import pyarrow as pa

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import store
from emolex_tasks.corpus.manifest import read_manifest

FILES_PER_COMPACTION = 50


class Importer:
    """Crawlers write a file for each account, so one import may have thousands that span the same years."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._known = store.known_posts(workspace)
        # These may be segmented already, and a slice that is joined twice loses its link to those tokens.
        self._earlier = set(read_manifest(workspace).slices)
        self._files = 0

    def add(self, batches: Iterable[pa.Table], *, restore: bool = False) -> store.Added:
        added = store.add_posts(self.workspace, batches, restore=restore, known=self._known)
        if added.stored:
            self._files += 1
            if self._files % FILES_PER_COMPACTION == 0:
                store.compact(self.workspace, leave=self._earlier)
        return added
