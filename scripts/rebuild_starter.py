"""Rebuilds what ships computed for a language: its emoticon table, its default mix and its starter lexicon.

    python scripts/rebuild_starter.py DATA_FOLDER CACHE_FOLDER [LANG ...]

It needs the `teacher` extra. The slow steps are kept in CACHE_FOLDER, so a run that was stopped goes on where
it was. docs/starters.md describes the method.
"""

import argparse
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from base_build import base_release
from design import Vocabulary
from encoder import Encoder
from labelled_sets import DEV, TEST, TRAIN, LabelledSet, load_sets
from recipes import Recipe
from starter_entries import starter_entries
from table import fit_table, gather_lessons
from teacher import CREDIT, Teacher
from xxhash import xxh3_64_hexdigest

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.corpus.marks import wording_keys
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.releases.manifest import MANIFEST_FILE


@dataclass(frozen=True)
class Training:
    """With `holding_out`, neither the teacher nor the tables see any part of the sets that are marked `held_out`."""

    data: Path
    cache: Path
    holding_out: bool = False

    @cached_property
    def sets(self) -> list[LabelledSet]:
        return [x.part(TRAIN, DEV) for x in load_sets(self.data) if not (self.holding_out and x.is_held_out)]

    def tests(self, lang: str | None = None) -> list[str]:
        sets = (x for x in load_sets(self.data) if lang in (None, x.lang))
        return [
            text for x in sets for text in (x if self.holding_out and x.is_held_out else x.part(TEST)).texts
        ]

    @cached_property
    def teacher(self) -> Teacher:
        tests = set(self.tests())
        sets = [x.per_class(x.source.teacher_texts).without(tests) for x in self.sets if not x.is_projected]
        return Teacher.of(sets, Encoder(self.cache))

    def fit(self, lang: str) -> tuple[Scorer, Vocabulary]:
        recipe = Recipe.of(lang, self.data)
        vocabulary = Vocabulary.of(recipe, Scorer.load(base_release(recipe, self.cache)))
        lessons = gather_lessons(
            vocabulary, [x for x in self.sets if x.lang == lang], self.teacher, self.tests(lang)
        )
        return fit_table(vocabulary, lessons), vocabulary


def write_starter(training: Training, lang: str) -> None:
    scorer, vocabulary = training.fit(lang)
    base = base_release(vocabulary.recipe, training.cache)
    entries = starter_entries(scorer, vocabulary, pq.read_table(base / ENTRIES_FILE))
    keys = np.unique(
        wording_keys(scorer.tokenizer([x for each in training.sets if each.lang == lang for x in each.texts]))
    )
    storage.remove(STARTERS / lang)
    with storage.atomic(STARTERS / lang) as folder:
        folder.mkdir()
        scorer.save(folder)
        shutil.copy(base / "emoticons.parquet", folder)
        pq.write_table(entries, folder / ENTRIES_FILE, compression="zstd")
        pq.write_table(
            pa.table({"key": keys}),
            folder / "training_keys.parquet",
            use_dictionary=False,
            column_encoding="DELTA_BINARY_PACKED",
        )
        manifest = _manifest(storage.read_json(base / MANIFEST_FILE), vocabulary.recipe, scorer, entries)
        storage.write_json(folder / MANIFEST_FILE, manifest)


def _manifest(base: dict[str, Any], recipe: Recipe, scorer: Scorer, entries: pa.Table) -> dict[str, Any]:
    """The base build's, with what was learned and measured since. The teacher read every language's sets."""
    emotions = entries["emotion"].to_pylist()
    test = Labelled.concatenate(
        [x.part(TEST).exam() for x in recipe.sets if x.source.scheme == recipe.scheme.name]
    )
    sentences = measure.on_sentences(scorer, measure.EvaluationSet.of(test, scorer))
    own = {x.source.credit: x.source.terms for x in recipe.sets}
    others = {
        f"Through the teacher: {x.source.credit}": x.source.terms
        for x in load_sets(recipe.data)
        if x.source.credit not in own
    }
    return base | {
        "version": f"starter-{recipe.lang}-{xxh3_64_hexdigest(scorer.weights.tobytes())[:8]}",
        "inputs": base["inputs"]
        | {"labelled_sentences": sum(len(x.part(TRAIN, DEV).examples) for x in recipe.sets)},
        "entries": len(emotions),
        "entries_per_emotion": {name: emotions.count(name) for name in recipe.scheme.names},
        "metrics": {
            "entries": len(emotions),
            "sentences": sentences,
            "measured_on": "the test parts of its labelled sets",
        },
        "rebuild": f"python scripts/rebuild_starter.py DATA_FOLDER CACHE_FOLDER {recipe.lang}",
        "teacher": CREDIT,
        "sets": own | recipe.values["terms"] | others,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("cache", type=Path, metavar="CACHE_FOLDER")
    parser.add_argument("langs", nargs="*", metavar="LANG", help="every language if none is given")
    arguments = parser.parse_args()
    shipped = Training(arguments.data.resolve(), arguments.cache.resolve())
    for language in arguments.langs or resources.languages():
        write_starter(shipped, language)
        print(f"Wrote {STARTERS / language}", flush=True)
