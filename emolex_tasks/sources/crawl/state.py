"""A source's memory: a spool of the pages not yet in the corpus, and a file of progress per month.

The caller holds the source's lock.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from emolex_tasks.common import storage
from emolex_tasks.corpus import schema
from emolex_tasks.corpus.manifest import SLICE_POSTS
from emolex_tasks.sources.crawl.service import Query
from emolex_tasks.sources.crawl.shares import Progress


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spool = folder / "spool.jsonl"
        self.wait = folder / "wait.json"

    def not_before(self) -> float:
        return storage.read_json(self.wait) if self.wait.exists() else 0

    def save_not_before(self, moment: float) -> None:
        storage.write_json(self.wait, moment)

    def progress(self, day: date) -> dict[Query, Progress]:
        """As of the last `clear_spool`."""
        rows = self._month(f"{day:%Y-%m}").get(day.isoformat(), {})
        return {Query(*key.split(" ", 1)): Progress(*row) for key, row in rows.items()}

    def save_page(self, day: date, query: Query, progress: Progress, posts: list[dict[str, Any]]) -> None:
        """One line holds both the posts and the cursor past them, so a crash keeps both or neither."""
        entry = {"day": day, "query": " ".join(query), "progress": progress, "posts": posts}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.spool.open("ab") as handle:
            handle.write(json.dumps(entry, default=str).encode() + b"\n")
            handle.flush()
            os.fsync(handle.fileno())

    def spooled_posts(self) -> Iterator[pa.Table]:
        posts = (
            post | {"time": datetime.fromisoformat(post["time"])}
            for entry in self._entries()
            for post in entry["posts"]
        )
        while batch := list(islice(posts, SLICE_POSTS)):
            yield pa.Table.from_pylist(batch, schema.POST)

    def clear_spool(self) -> None:
        """Call once its posts are stored. Doing both again after a crash changes nothing."""
        months: dict[str, dict[str, Any]] = defaultdict(dict)
        for entry in self._entries():
            month = entry["day"][:7]
            months[month] = months[month] or self._month(month)
            months[month].setdefault(entry["day"], {})[entry["query"]] = entry["progress"]
        for month, days in months.items():
            storage.write_text(self.folder / f"{month}.json", json.dumps(days))
        self.spool.unlink()

    def _entries(self) -> Iterator[dict[str, Any]]:
        with self.spool.open("rb") as handle:
            for line in handle:
                try:
                    yield json.loads(line)
                except ValueError:
                    return  # cut short by a crash: that page is asked for again

    def _month(self, month: str) -> dict[str, Any]:
        path = self.folder / f"{month}.json"
        return storage.read_json(path) if path.exists() else {}
