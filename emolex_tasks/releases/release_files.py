"""The files of a release that are made from its other files."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from emolex_tasks.common import arrow, storage
from emolex_tasks.common.spreadsheets import as_text, write_table_file
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.published import PACKAGE_FILE
from emolex_tasks.releases.report import REPORT_FILE, render_report
from emolex_tasks.releases.report.methods import METHODS_FILE, methods_text

COLUMNS = {
    "term": "The word, as the tokenizer spells it.",
    "emotion": "Its likeliest emotion.",
    "emotion2": "Its next likeliest emotion.",
    "polarity": "From -1, negative, to 1, positive.",
    "strength": "How surely it shows its emotion, from 0 to 1.",
    "posts": "How many posts of this release's own corpus use it.",
    "starter_posts": "How many posts of the starter's corpus use it.",
    "origin": "starter, new or changed (learned from this corpus), or user (pinned, or an own seed).",
    "starter_emotion": "For a changed word, its emotion in the starter.",
    "evidence": "How strongly this corpus supports its emotion. Larger is surer.",
    "pos": "Its part of speech, as jieba tags it.",
    "kind": "emotional if it names or voices a feeling, associated if it only goes with one.",
    "soa": "Its strength of association with its emotion.",
}
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".txt": "text/plain",
    ".parquet": "application/vnd.apache.parquet",
}


def write_release_files(folder: Path, previous: Path | None) -> None:
    lexicon = Lexicon(folder)
    write_table_file([lexicon.table], folder / "lexicon.csv")
    (folder / REPORT_FILE).write_text(render_report(lexicon, previous), "utf-8")
    (folder / METHODS_FILE).write_text(methods_text(lexicon), "utf-8")
    storage.write_json(folder / PACKAGE_FILE, _data_package(lexicon))


def _data_package(lexicon: Lexicon) -> dict[str, Any]:
    manifest = lexicon.manifest
    resources = {path.name: _resource(path) for path in sorted(lexicon.folder.iterdir())}
    resources.pop(PACKAGE_FILE, None)
    resources["lexicon.csv"] |= {
        "type": "table",
        "encoding": "utf-8-sig",
        "dialect": {"lineTerminator": "\n"},
        "schema": {"fields": _fields(lexicon)},
    }
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": f"emolex-{lexicon.lang}-{manifest['version']}",
        "title": f"Emotion lexicon ({lexicon.lang}), built by the method {manifest['method']}",
        "version": manifest["version"],
        "created": manifest["created"],
        "resources": list(resources.values()),
    }


def _resource(path: Path) -> dict[str, Any]:
    return {
        "name": path.name.replace(".", "-"),
        "path": path.name,
        # Given `parquet`, frictionless parses the file, counts no bytes, and so calls it invalid.
        "format": path.suffix.removeprefix(".").replace("parquet", "apache-parquet"),
        "mediatype": _MEDIA_TYPES.get(path.suffix, "application/octet-stream"),
        "bytes": path.stat().st_size,
        "hash": f"sha256:{storage.file_digest(path)}",
    }


def _fields(lexicon: Lexicon) -> list[dict[str, str]]:
    meanings = COLUMNS | {name: f"The probability of {name}." for name in lexicon.emotions}
    headers = as_text(arrow.strings(lexicon.table.column_names)).to_pylist()
    return [
        {"name": header, "type": _field_type(field.type)}
        | ({"description": meanings[field.name]} if field.name in meanings else {})
        for header, field in zip(headers, lexicon.table.schema, strict=True)
    ]


def _field_type(kind: pa.DataType) -> str:
    tests = {"integer": pa.types.is_integer, "number": pa.types.is_floating, "boolean": pa.types.is_boolean}
    return next((name for name, holds in tests.items() if holds(kind)), "string")
