"""The stage after `publish`: emotion shares per day of the stored posts, by the current release.

Each slice is scored once per release and kept as sums, so a night that adds posts scores only those.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.analysis.posts import Grouping, map_batches, periods, stored_batches
from emolex_tasks.analysis.shares import shares_of
from emolex_tasks.analysis.shift import word_totals
from emolex_tasks.analysis.stored import Inputs, State, StoredShares, shares_folder
from emolex_tasks.analysis.totals import Scored, summed
from emolex_tasks.common import spreadsheets, storage
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import Slice, read_manifest
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.stages.cache import StageResult, cached, is_done

ROW_GROUP = 4_000  # small and sorted, so that one day can be read without the others


@dataclass(frozen=True)
class SharesResult:
    lang: str
    release: str  # its version, or "starter"
    path: str  # the daily table; it does not exist if there are no dated posts
    timezone: str
    posts: int  # dated ones
    scored_posts: int  # in this call; the others' sums were there already
    days: int
    first: str | None
    last: str | None
    changed: bool


def is_stale(workspace: Workspace, lang: str) -> bool:
    """Whether posts, the current release or the time zone have changed since the table was made."""
    return StoredShares(workspace, lang).is_stale()


def refresh_shares(workspace: Workspace, lang: str) -> SharesResult:
    """Bring `shares/<lang>/daily.parquet` up to date. Safe to repeat, to run twice at once, and to kill."""
    stored = StoredShares(workspace, lang)
    with workspace.lock(f"shares-{lang}"):
        if changed := stored.is_stale():
            stored.folder.mkdir(parents=True, exist_ok=True)  # so that a `forget` from now on follows it
        inputs, lexicon = stored.current_inputs()
        missing = [part for part in inputs.slices if not is_done(stored.slice_folder(part, inputs.scoring))]
        if not inputs.slices:
            storage.remove(stored.folder)
        elif changed := changed or bool(missing):
            previous = stored.state()  # its sums are kept for a rollback
            _remove_unwanted(stored, {inputs.scoring, previous.inputs.scoring if previous else ""})
            _score_slices(stored, inputs, lexicon, missing)
            _write_tables(stored, inputs)
        days = (
            pq.ParquetFile(stored.totals_file).read(["period"])["period"].to_pylist() if inputs.slices else []
        )
    first, last = (str(days[0]), str(days[-1])) if days else (None, None)
    posts, scored = (sum(part.posts for part in parts) for parts in (inputs.slices, missing))
    path = str(stored.table_file)
    return SharesResult(
        lang, inputs.release, path, inputs.timezone, posts, scored, len(days), first, last, changed
    )


def follow_shares(workspace: Workspace) -> list[SharesResult]:
    """Refresh the languages that have a table, as after `forget` or `rollback`."""
    languages = sorted(path.name for path in shares_folder(workspace).glob("*/"))
    for lang in languages:  # first, so that forgotten words go even if scoring fails
        with workspace.lock(f"shares-{lang}"):
            _remove_unwanted(StoredShares(workspace, lang), None)
    return [refresh_shares(workspace, lang) for lang in languages]


def describe(result: SharesResult) -> list[str]:
    if not result.days:
        return [f"There are no dated {result.lang} posts, so there are no daily shares."]
    release = "the starter" if result.release == "starter" else f"release {result.release}"
    return [
        f"Shares of {result.posts:,} {result.lang} posts on {result.days:,} days, {result.first} to {result.last} "
        f"({result.timezone}), by {release}: {result.path}",
        f"Scored {result.scored_posts:,} posts." if result.changed else "Nothing had changed.",
    ]


def _remove_unwanted(stored: StoredShares, scorings: set[str] | None) -> None:
    """What came from slices that are gone or was left by a killed run; and other `scorings`, if any are given."""
    live = {part.name for part in read_manifest(stored.workspace).slices}
    unwanted = [path for path in stored.folder.glob("slices/*") if path.name not in live]
    unwanted += [path for path in stored.folder.glob("slices/*/*") if scorings and path.name not in scorings]
    for path in (*unwanted, *stored.folder.glob(f"{storage.TEMPORARY_PREFIX}*")):
        storage.remove(path)


def _score_slices(stored: StoredShares, inputs: Inputs, lexicon: Path, parts: list[Slice]) -> None:
    load = cache(lambda _: Lexicon(lexicon))
    results = map_batches(
        partial(_slice_tables, inputs.timezone), stored_batches(stored.workspace, parts, load, None)
    )
    for tables, part in zip(results, parts, strict=True):
        cached(stored.slice_folder(part, inputs.scoring), StageResult, partial(_save_slice, part, tables))


def _save_slice(part: Slice, tables: dict[str, pa.Table], folder: Path) -> StageResult:
    examples = tables["examples"].append_column("slice", pa.repeat(part.name, len(tables["examples"])))
    for name, table in (tables | {"examples": examples}).items():
        options = {"compression": "zstd", "use_dictionary": False, "write_statistics": ["period"]}
        pq.write_table(table.sort_by("period"), folder / f"{name}.parquet", ROW_GROUP, **options)
    return StageResult()


def _slice_tables(zone: str, scorer: Scorer | None, posts: pa.Table) -> dict[str, pa.Table]:
    from emolex_tasks.analysis.trends import example_rows

    assert scorer is not None
    scored, days = Scored.of(scorer, posts), periods(posts["time"], "day", zone)
    return {
        "totals": scored.totals({"period": days}),
        "words": word_totals(scored, "period", days),
        "examples": example_rows(scored, days),
    }


def _write_tables(stored: StoredShares, inputs: Inputs) -> None:
    def slice_totals() -> Iterator[pa.Table]:
        for part in inputs.slices:
            yield pq.ParquetFile(stored.slice_folder(part, inputs.scoring) / "totals.parquet").read()

    totals = summed(slice_totals(), ["period"])
    shares = shares_of(totals, Grouping("day"), inputs.timezone)
    _write_state(stored.state_file, State(inputs=inputs, sizes=None))
    for table, path in ((totals, stored.totals_file), (shares, stored.table_file)):
        with storage.atomic(path) as temporary:
            pq.write_table(table, temporary, compression="zstd")
    spreadsheets.write_table_file([shares], stored.csv_file)
    _write_state(stored.state_file, State(inputs=inputs, sizes=stored.sizes()))


def _write_state(path: Path, state: State) -> None:
    storage.write_json(path, state.model_dump(mode="json"))
