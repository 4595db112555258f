"""The first step of a starter: the pack's emoticon table and mix, and a `refined` build of its posts."""

import csv
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from labelled_sets import DEV, TRAIN, load_sets
from recipes import Recipe

from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.methods.inputs import count_emoticons
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import files as ingest
from emolex_tasks.text.tokenizer import Tokenizer

RATED_SENTENCES = 12  # how many labelled sentences an emoticon's full rating counts for
_VARIANT = re.compile(r"\[(?:\w+_)?(\w*?[^\x00-\x7f])[rh]?\]")


def plain_name(emoticon: str) -> str:
    """`[大哭]` for a site's variant of it, such as `[tv_大哭]` or `[大哭r]`."""
    return _VARIANT.sub(r"[\1]", emoticon)


def write_emoticon_table(recipe: Recipe) -> None:
    """From no held-out set, so that one table serves the shipped starter and the held-out trial."""
    parts = [read_labelled(path, recipe.lang, recipe.scheme) for path in recipe.files("emoticons")]
    for each in load_sets(recipe.data):
        if each.source.name in recipe.values.get("emoticon_sets", ()) and not each.is_held_out:
            pairs = [(x.text, name) for x in each.part(TRAIN).examples for name in x.classes]
            parts.append(Labelled([x for x, _ in pairs], [name for _, name in pairs], [""] * len(pairs)))
    tokenizer, labelled = Tokenizer(recipe.lang), Labelled.concatenate(parts)
    counts = count_emoticons(tokenizer(labelled.texts), labelled, recipe.scheme)
    # The paper's method starts from the commonest, which must keep the counts that people's labels gave them.
    commonest = [] if recipe.pack.spaced else _by_count(counts)[: 2 * recipe.pack.kept_emoticons]
    for emoticon, rating in recipe.emoticon_ratings():
        (name,) = tokenizer.terms([emoticon])
        # Squared, because raters give most emoji a little of several emotions.
        if name and name not in commonest and (added := np.round(RATED_SENTENCES * np.square(rating))).any():
            counts[name] = counts.get(name, 0) + added
    with (recipe.pack.folder / "emoticons.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["emoticon", *recipe.scheme.names])
        writer.writerows([name, *counts[name].astype(int)] for name in _by_count(counts))


def _by_count(counts: dict[str, np.ndarray]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name].sum(), name))


@dataclass(frozen=True)
class Builder:
    """A workspace with a recipe's posts, whose builds leave out every text that is measured on."""

    lang: str
    workspace: Workspace
    kept_out: Path

    @classmethod
    def of(cls, recipe: Recipe, home: Path) -> Self:
        workspace = Workspace.at(home).create()
        ingest.ingest_files(workspace, recipe.files("posts"), ImportSettings(lang=recipe.lang))
        # A build leaves its test texts out of the posts, whatever their labels are.
        texts = recipe.kept_out
        kept_out = Labelled(texts, recipe.scheme.names[:1] * len(texts), [""] * len(texts))
        return cls(recipe.lang, workspace, _write(kept_out, home / "kept-out.parquet"))

    def release(self, **changes: Any) -> Path:
        started = build.start_build(
            self.workspace, self.lang, changes | {"starter": False, "test": self.kept_out}
        )
        return Path(build.run_build(started, lambda *_: None, force=True).path)


def base_release(recipe: Recipe, cache: Path) -> Path:
    """Kept in `cache`; delete its folder there after a change to the posts, the pack or the build."""
    folder = cache / "base" / recipe.lang
    if not folder.exists():
        with tempfile.TemporaryDirectory() as home:
            shutil.copytree(_build(recipe, Path(home)), folder)
    return folder


def _build(recipe: Recipe, home: Path) -> Path:
    write_emoticon_table(recipe)
    builder = Builder.of(recipe, home)
    # Every build of the language starts from the mix, so it is learned again only once it has been deleted.
    if (labels := recipe.files("mix")) and not (mix := recipe.pack.folder / "mix.json").exists():
        shutil.copy(builder.release(labels=labels) / "mix.json", mix)
    sets = [x.part(TRAIN, DEV) for x in recipe.sets if x.source.name in recipe.values.get("base_sets", ())]
    return builder.release(
        labels=[_write(x.single_labelled(), home / f"{x.source.name}.parquet") for x in sets]
    )


def _write(labelled: Labelled, path: Path) -> Path:
    pq.write_table(pa.table({"text": labelled.texts, "label": labelled.labels}), path)
    return path
