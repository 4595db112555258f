"""Rebuilds what ships computed for a language: its emoticon table, its default mix and its starter lexicon.

    python scripts/rebuild_starter.py DATA_FOLDER CACHE_FOLDER [LANG ...]

It needs the `teacher` extra. The slow steps are kept in CACHE_FOLDER, so a run that was stopped goes on where
it was. docs/starters.md describes the method.
"""

import argparse
import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from base_build import base_release
from design import Vocabulary
from labelled_sets import DEV, TEST, TRAIN, LabelledSet, load_sets
from recipes import Recipe
from starter_entries import starter_entries
from table import fit_table, training_set
from teacher import CREDIT, Teacher
from xxhash import xxh3_64_hexdigest

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.releases.manifest import MANIFEST_FILE
from emolex_tasks.releases.training_keys import write_training_keys

WORD_LIST_CREDIT = {"Which words are common: wordfreq (Speer 2022)": "CC BY-SA 4.0"}


@dataclass(frozen=True)
class Training:
    """With `holding_out`, the tables see no part of the sets that are marked `held_out`."""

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
        """It never sees the held-out sets, so the trial and the shipped starters share it and its answers."""
        trial = replace(self, holding_out=True)
        tests = set(trial.tests())
        sets = (x.part(TRAIN).without(tests) for x in trial.sets if not x.is_projected)
        return Teacher(self.cache / "teacher", [x.per_class(x.source.teacher_texts) for x in sets])

    def fit(self, lang: str) -> tuple[Scorer, Vocabulary]:
        recipe = Recipe.of(lang, self.data)
        vocabulary = Vocabulary.of(recipe, Scorer.load(base_release(recipe, self.cache)))
        examples = training_set(
            vocabulary, [x for x in self.sets if x.lang == lang], self.teacher, self.tests(lang)
        )
        return fit_table(vocabulary, examples, self.teacher), vocabulary


def write_starter(training: Training, lang: str) -> None:
    scorer, vocabulary = training.fit(lang)
    base = base_release(vocabulary.recipe, training.cache)
    entries = starter_entries(scorer, vocabulary, pq.read_table(base / ENTRIES_FILE))
    texts = [text for each in training.sets if each.lang == lang for text in each.texts]
    storage.remove(STARTERS / lang)
    with storage.atomic(STARTERS / lang) as folder:
        folder.mkdir()
        scorer.save(folder)
        shutil.copy(base / "emoticons.parquet", folder)
        pq.write_table(entries, folder / ENTRIES_FILE, compression="zstd")
        write_training_keys(folder, scorer.tokenizer(texts))
        manifest = _manifest(storage.read_json(base / MANIFEST_FILE), vocabulary.recipe, scorer, entries)
        storage.write_json(folder / MANIFEST_FILE, manifest)


def _manifest(base: dict[str, Any], recipe: Recipe, scorer: Scorer, entries: pa.Table) -> dict[str, Any]:
    """The base build's, with what was learned and measured since. The teacher read other languages' sets too."""
    emotions = entries["emotion"].to_pylist()
    test = Labelled.concatenate(
        [x.part(TEST).single_labelled() for x in recipe.sets if x.source.scheme == recipe.scheme.name]
    )
    sentences = measure.on_sentences(scorer, measure.EvaluationSet.of(test, scorer))
    own = {x.source.credit: x.source.terms for x in recipe.sets}
    others = {
        f"Through the teacher: {x.source.credit}": x.source.terms
        for x in load_sets(recipe.data)
        if x.source.credit not in own and not x.is_held_out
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
        "sets": own | recipe.values["terms"] | WORD_LIST_CREDIT | others,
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
