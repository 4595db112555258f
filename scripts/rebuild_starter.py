"""Rebuilds what ships computed for a language: its emoticon table, its default mix and its starter lexicon.

    python scripts/rebuild_starter.py LANG DATA_FOLDER [WORKSPACE]

`starters.toml`, beside this file, names the sets in DATA_FOLDER that go into each, and their terms.
"""

import csv
import shutil
import sys
import tempfile
from itertools import compress
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow.parquet as pq
from recipes import Recipe, write_labelled

from emolex_tasks.common import storage
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.lexicon.entries import ENTRIES_FILE
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.methods.inputs import count_emoticons
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.build.names import is_common_word
from emolex_tasks.stages.build.wording import describe
from emolex_tasks.stages.ingest import files as ingest
from emolex_tasks.text.packs import Pack, load_pack
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

STARTER_FILES = ("scoring.json", "weights.parquet", "lexicon.parquet", "emoticons.parquet")
RATED_SENTENCES = 12  # how many labelled sentences an emoticon's full rating counts for


def read_all(recipe: Recipe, name: str, home: Path) -> Labelled:
    paths = recipe.tables(name, home)
    return Labelled.concatenate([read_labelled(path, recipe.lang, recipe.scheme) for path in paths])


def write_emoticon_table(recipe: Recipe, home: Path) -> None:
    tokenizer, labelled = Tokenizer(recipe.lang), read_all(recipe, "emoticons", home)
    counts = count_emoticons(tokenizer(labelled.texts), labelled, recipe.scheme)
    for emoticon, rating in recipe.emoticon_ratings():
        (name,) = tokenizer.terms([emoticon])
        # Squared, because raters give most emoji a little of several emotions.
        if (added := np.round(RATED_SENTENCES * np.square(rating))).any():
            counts[name] = counts.get(name, 0) + added
    with (tokenizer.pack.folder / "emoticons.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["emoticon", *recipe.scheme.names])
        for name in sorted(counts, key=lambda name: (-counts[name].sum(), name)):
            writer.writerow([name, *counts[name].astype(int)])


def anchors(recipe: Recipe, home: Path) -> list[Path]:
    """Each feeling word and emoticon, alone and after the opening of a plain post, which is neutral alone.

    The labelled sets have few short texts, and some no neutral one; from them alone, "😭" would be neutral.
    """
    pack, tokenizer = load_pack(recipe.lang), Tokenizer(recipe.lang)
    if not pack.spaced:
        return []
    rows = {word: name for table in (pack.cues, pack.seeds) for name in table for word in table[name]}
    rows = {word: name for word, name in rows.items() if word not in pack.associated}
    rows |= {f"#{word}": name for word, name in pack.emotion_hashtags.items()}
    emoticons = {
        x: name for name, listed in recipe.values["listed_emoticons"].items() for x in listed.split()
    }
    rows |= emoticons

    posts = pq.read_table(recipe.files("posts"), columns=["text"], filters=[("lang", "=", recipe.lang)])
    texts = sorted(posts["text"].to_pylist(), key=lambda text: crc32(text.encode()))[: 20 * len(rows)]
    tokens = tokenizer(texts)
    cues = {word for words in pack.cues.values() for word in words}
    is_telling = tokens.among({*rows, *cues, *pack.negators, "!", "?"}) | (tokens.kinds == Kind.EMOTICON)
    plain = compress(texts, ~tokens.rows_with(is_telling))
    openings = [" ".join(text.split()[: 2 + i % 8]) for i, text in enumerate(plain)]
    rows |= {f"{opening} {word}": name for opening, (word, name) in zip(openings, rows.items(), strict=False)}
    rows |= dict.fromkeys(openings[: len(rows) // 2], NEUTRAL)
    pairs = [*rows.items(), *list(emoticons.items()) * RATED_SENTENCES]
    labelled = Labelled([text for text, _ in pairs], [name for _, name in pairs], [""] * len(pairs))
    return [write_labelled(labelled, home / "anchors.parquet")]


def keep_dictionary_words(folder: Path, pack: Pack) -> list[str]:
    """Some posts are all in lower case, so only the dictionary can rule out a name. Returns the emotions left."""
    entries = pq.read_table(folder / ENTRIES_FILE)
    if pack.spaced:
        is_kept = [
            word in pack.known_words or is_common_word(word, pack) for word in entries["term"].to_pylist()
        ]
        entries = entries.filter(is_kept)
        pq.write_table(entries, folder / ENTRIES_FILE, compression="zstd")
    return entries["emotion"].to_pylist()


def prepare(recipe: Recipe, home: Path) -> tuple[Workspace, Path]:
    """A workspace with the recipe's posts, and a file of the sentences that nothing may be fitted on."""
    workspace = Workspace.at(home).create()
    ingest.ingest_files(workspace, recipe.files("posts"), ImportSettings(lang=recipe.lang))
    return workspace, write_labelled(read_all(recipe, "kept_out", home), home / "kept-out.parquet")


def release(workspace: Workspace, lang: str, **changes: Any) -> Path:
    def report(stage: str, result: Any) -> None:
        for line in describe(result) if result else ():
            print(f"{stage}: {line}", file=sys.stderr)

    started = build.start_build(workspace, lang, changes | {"starter": False})
    return Path(build.run_build(started, report, force=True).path)


def rebuild(lang: str, data: Path, home: Path) -> None:
    recipe, mix = Recipe.of(lang, data), load_pack(lang).folder / "mix.json"
    workspace, test = prepare(recipe, home)
    write_emoticon_table(recipe, home)

    mix.unlink(missing_ok=True)
    if "mix" in recipe.values:
        shutil.copy(release(workspace, lang, labels=recipe.tables("mix", home), test=test) / "mix.json", mix)
    labels = recipe.tables("labels", home) + anchors(recipe, home)
    built = release(workspace, lang, labels=labels, test=test)
    storage.remove(STARTERS / lang)
    with storage.atomic(STARTERS / lang) as folder:
        folder.mkdir()
        for name in STARTER_FILES:
            shutil.copy(built / name, folder)
        manifest = storage.read_json(built / "manifest.json")
        emotions = keep_dictionary_words(folder, load_pack(lang))
        manifest["entries"] = len(emotions)
        manifest["entries_per_emotion"] = {name: emotions.count(name) for name in recipe.scheme.names}
        manifest["version"] = f"starter-{lang}-{manifest['version'].rpartition('-')[2]}"
        manifest["rebuild"] = f"python scripts/rebuild_starter.py {lang} DATA_FOLDER"
        storage.write_json(folder / "manifest.json", manifest | {"sets": recipe.values["terms"]})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(sys.argv[1], Path(sys.argv[2]).resolve(), Path([*sys.argv[3:], scratch][0]).resolve())
