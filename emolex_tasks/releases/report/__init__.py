"""A release's report: one HTML file that needs nothing else, and holds no post text."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.learned import by_kind, has_origins, learned_words
from emolex_tasks.releases.manifest import MANIFEST_FILE, ReleaseManifest, read_release_manifest
from emolex_tasks.releases.report import figures, methods
from emolex_tasks.releases.report.templating import environment

REPORT_FILE = "report.html"
SHOWN_WORDS = 20
SHOWN_EMOTICONS = 32  # as many as the paper plots


def render_report(lexicon: Lexicon, previous: Path | None) -> str:
    manifest = read_release_manifest(lexicon.folder)
    emoticons = optional_table(lexicon.folder / "emoticons.parquet")
    return (
        environment()
        .get_template("report.html")
        .render(
            manifest=manifest,
            methods=methods.methods_of(lexicon.manifest),
            is_self_labelled=methods.is_self_labelled(manifest),
            pack=lexicon.scorer.tokenizer.pack,
            emotions=lexicon.emotions,
            colours=figures.colours(lexicon.emotions),
            colours_of=figures.colours,
            contenders=_contenders(manifest, previous),
            words=figures.top_words(lexicon.table, lexicon.emotions, SHOWN_WORDS),
            learned=_learned(lexicon.table, previous) if has_origins(lexicon.table) else {},
            by_emotion=figures.by_emotion,
            shown_words=SHOWN_WORDS,
            emoticons=_emoticons(emoticons, lexicon.emotions) if emoticons else [],
            curve=figures.convergence(manifest.walk.get("changes", [])),
        )
    )


def optional_table(path: Path) -> pa.Table | None:
    return pq.ParquetFile(path).read() if path.exists() else None


def _learned(entries: pa.Table, previous: Path | None) -> dict[str, pa.Table]:
    """The lists of learned words, by title."""
    earlier = optional_table(previous / ENTRIES_FILE) if previous else None
    lists = by_kind(learned_words(entries, earlier))
    titles = {"new": "New words", "changed": "Words whose emotion differs from the starter's"}
    if previous and earlier is not None:
        titles["recent"] = f"Of these, new or changed since release {previous.name}"
    return {title: lists[kind] for kind, title in titles.items()}


def _contenders(manifest: ReleaseManifest, previous: Path | None) -> list[dict[str, Any]]:
    """This release, the one before it, and the baselines."""
    rows: list[dict[str, Any]] = [
        {"name": "This release", "detail": manifest.method, "metrics": manifest.metrics}
    ]
    if previous and (previous / MANIFEST_FILE).exists():
        before = read_release_manifest(previous)
        rows.append(
            {
                "name": "Previous release",
                "detail": f"{before.version}, {before.method}",
                "metrics": before.metrics,
                "is_other_test": _test_of(before) != _test_of(manifest),
            }
        )
    baselines = manifest.baselines.items()
    return rows + [{"name": name, "detail": "baseline", "metrics": metrics} for name, metrics in baselines]


def _test_of(manifest: ReleaseManifest) -> list[Any]:
    """What two releases must share for their figures to come from the same sentences."""
    files, metrics = manifest.inputs.files, manifest.metrics
    source: Any = (
        files.get("test") or files.get("labels") or [manifest.inputs.corpus_revision, manifest.funnel]
    )
    return [
        source,
        files.get("reference"),
        manifest.emotions,
        metrics.get("sentences", {}).get("sentences"),
    ]


def _emoticons(table: pa.Table, emotions: list[str]) -> list[dict[str, Any]]:
    """The most used ones, those of one emotion together."""

    def place(row: dict[str, Any]) -> tuple[int, float]:
        major = max(emotions, key=row.__getitem__)
        return emotions.index(major), -row[major]

    return sorted(table.sort_by([("posts", "descending")])[:SHOWN_EMOTICONS].to_pylist(), key=place)
