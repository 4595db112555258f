"""The results in docs/learning.md.

    python benchmarks/learning.py [planted changes categories new] [--seeds N]

The Word2Vec rows need gensim, from `peers/requirements.txt`.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import DATA, all_posts, header, row
from planting import NEUTRAL, Planted, plant, sample_posts

from emolex_tasks import Lexicon
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.build.pipeline import run_build, start_build
from emolex_tasks.stages.ingest.files import ingest_files
from emolex_tasks.text.tokenizer import Tokenizer

CORPORA = {
    "200,000 Weibo posts": ("zh", 200_000, 50, 1000),
    "40,000 Weibo posts": ("zh", 40_000, 20, 400),
    "254,000 English tweets": ("en", 254_000, 50, 1000),
}
TESTS = {"zh": "zh/labelled/nlpcc2014_test.parquet", "en": "multi/labelled/goemotions.parquet"}
# Model-written seeds for GoEmotions' classes.
CATEGORIES = {
    "admiration": "great amazing awesome beautiful impressive",
    "amusement": "lol funny haha hilarious lmao",
    "annoyance": "annoying irritating stupid annoyed ugh",
    "caring": "care hugs support comfort bless",
    "confusion": "confused unsure puzzled baffled confusing",
    "curiosity": "curious wonder interested intrigued wondering",
    "desire": "wish want desire crave longing",
    "disappointment": "disappointed unfortunately letdown bummer disappointing",
    "embarrassment": "embarrassed awkward shame humiliated cringe",
    "excitement": "excited thrilled exciting stoked pumped",
    "gratitude": "thanks thank grateful appreciate thankful",
    "nervousness": "nervous anxious worried anxiety uneasy",
    "optimism": "hope hopefully optimistic hopeful luck",
    "pride": "proud pride accomplished achievement honored",
    "relief": "relieved relief phew glad finally",
    "remorse": "sorry apologize regret guilty ashamed",
}
NEAREST = 200  # to each emotion's seeds, as cntext takes


@contextmanager
def workspace_with(texts: list[str], lang: str) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table({"text": texts}), path := Path(folder) / "posts.parquet")
        workspace = Workspace.at(Path(folder) / "home").create()
        ingest_files(workspace, [path], ImportSettings(lang=lang))
        yield workspace


def build(workspace: Workspace, lang: str, **changes: Any) -> Lexicon:
    return Lexicon.load(run_build(start_build(workspace, lang, changes), force=True).path)


def shares(planted: Planted, guesses: dict[str, str], starter: Lexicon) -> list[float]:
    """Right polarity, right emotion, and neutral words called emotional."""
    polarity = dict(zip(starter.emotions, starter.scorer.scheme.polarities, strict=True))
    pairs = [
        (emotion, guesses.get(planted.names[word], NEUTRAL)) for word, emotion in planted.emotions.items()
    ]
    emotional = [pair for pair in pairs if pair[0] != NEUTRAL]
    return [
        float(np.mean([polarity[truth] == polarity.get(guess) for truth, guess in emotional])),
        float(np.mean([truth == guess for truth, guess in emotional])),
        float(np.mean([guess != NEUTRAL for truth, guess in pairs if truth == NEUTRAL])),
    ]


def word2vec(planted: Planted, texts: list[str], starter: Lexicon, seed: int) -> dict[str, str]:
    """It is told where the new names begin and end."""
    from gensim.models import Word2Vec

    tokenizer = Tokenizer(planted.lang, planted.names.values())
    vectors = Word2Vec(
        tokenizer(texts).to_lists(), vector_size=100, window=6, min_count=5, workers=2, seed=seed
    ).wv
    found = []
    for label, seeds in tokenizer.pack.seeds.items():
        emotion = starter.emotions[starter.scorer.scheme.index(label)]
        if seeds := [word for word in seeds if word in vectors]:
            found += [(cosine, word, emotion) for word, cosine in vectors.most_similar(seeds, topn=NEAREST)]
    return {word: emotion for _, word, emotion in sorted(found)}


def correct(planted: Planted, starter: Lexicon, lexicon: Lexicon) -> np.ndarray:
    """Test sentences with a renamed emotion word that are right: as written, renamed, and renamed after a build."""
    table = pq.read_table(DATA / TESTS[planted.lang]).to_pandas().dropna(subset="label")
    table = table[table["split"] == "test"] if "split" in table else table
    table = table.assign(gold=[starter.scorer.scheme.index(label) for label in table["label"]]).dropna(
        subset="gold"
    )
    names = {word: name for word, name in planted.names.items() if planted.emotions[word] != NEUTRAL}
    table = table.assign(renamed=Planted(planted.lang, names, {}).renamed(table["text"].tolist()))
    table = table[table["renamed"] != table["text"]]
    gold = np.array(starter.emotions)[table["gold"].astype(int)]
    trials = (starter, "text"), (starter, "renamed"), (lexicon, "renamed")
    return np.array([(scorer.score(table[column])["emotion"] == gold).sum() for scorer, column in trials])


def planted_words(seeds: range) -> None:
    header(
        "Corpus",
        "Method",
        "Right polarity",
        "Right emotion",
        "Neutral words called emotional",
        "Accuracy won back",
    )
    for name, (lang, count, fewest, most) in CORPORA.items():
        starter, ours, theirs, right = Lexicon.load(lang), [], [], np.zeros(3)
        for seed in seeds:
            texts = sample_posts(lang, count, seed)
            planted = plant(lang, texts, fewest, most, seed)
            texts, names = planted.renamed(texts), list(planted.names.values())
            with workspace_with(texts, lang) as workspace:
                lexicon = build(workspace, lang)
                ours.append(
                    shares(planted, dict(zip(names, lexicon.score(names)["emotion"], strict=True)), starter)
                )
                right += correct(planted, starter, lexicon)
            if find_spec("gensim"):
                theirs.append(shares(planted, word2vec(planted, texts, starter, seed), starter))
        won_back = (right[2] - right[1]) / (right[0] - right[1])
        row(name, "emolex", *(f"{x:.0%}" for x in (*np.mean(ours, axis=0), won_back)))
        if theirs:
            row("", "Word2Vec", *(f"{x:.0%}" for x in np.mean(theirs, axis=0)), "")


def changed_words(seeds: range) -> None:
    """Pairs of clear words of opposite polarity swap their uses. Then two random halves are built apart."""
    header(
        "Corpus", "Swapped words listed as changed", "Other words listed as changed", "Changed between halves"
    )
    for name, (lang, count, fewest, most) in CORPORA.items():
        starter, results = Lexicon.load(lang), []
        polarity = dict(zip(starter.emotions, starter.scorer.scheme.polarities, strict=True))
        for seed in seeds:
            texts = sample_posts(lang, count, seed)
            emotions = plant(lang, texts, fewest, most, seed).emotions
            good, bad = (
                [w for w, e in emotions.items() if polarity.get(e) == sign and e != "surprise"]
                for sign in (1, -1)
            )
            pairs = list(zip(good, np.random.default_rng(seed).permutation(bad).tolist(), strict=False))[:10]
            swaps = {word: other for pair in pairs for word, other in (pair, pair[::-1])}
            with workspace_with(Planted(lang, swaps, {}).renamed(texts), lang) as workspace:
                entries = build(workspace, lang).entries
            changed, halves = set(entries.index[entries["origin"] == "changed"]), []
            for half in (texts[::2], texts[1::2]):
                with workspace_with(half, lang) as workspace:
                    halves.append(build(workspace, lang).entries.query("posts >= 10")["emotion"])
            first, second = halves[0].align(halves[1], join="inner")
            results.append(
                [
                    len(changed & set(swaps)) / len(swaps),
                    len(changed - set(swaps)),
                    (first != second).sum(),
                    len(first),
                ]
            )
        found, others, differing, shared = np.mean(results, axis=0)
        row(name, f"{found:.0%}", f"{others:.0f}", f"{differing:.0f} of {shared:,.0f}")


def own_categories(_: range) -> None:
    """One build on the English tweets, measured on GoEmotions' test texts that have one label."""
    table = pq.read_table(DATA / TESTS["en"]).to_pandas().dropna(subset="label").query("split == 'test'")
    with workspace_with(sample_posts("en", 254_000, 0), "en") as workspace:
        rows = [f"{seed},{name}\n" for name, seeds in CATEGORIES.items() for seed in seeds.split()]
        (workspace.home / "categories.csv").write_text("".join(rows))
        scored = build(workspace, "en", emotions="categories.csv").score(table["text"])
    is_unrelated, results = ~table["label"].isin([*CATEGORIES, NEUTRAL]), {}
    for name, seeds in CATEGORIES.items():
        gold = table["label"] == name
        matches = table["text"].str.contains(rf"(?i)\b(?:{seeds.replace(' ', '|')})\b")
        beats_neutral = scored[name] * (1 - scored["neutral"]) > scored["neutral"]
        guesses = matches, beats_neutral, scored["emotion"] == name
        results[name] = [2 * (x & gold).sum() / (x.sum() + gold.sum()) for x in guesses]
        results[name].append(beats_neutral[is_unrelated].mean())
    header(
        "Category",
        "F1: matching the seeds",
        "beating neutral",
        "beating all the others",
        "Unrelated taken in",
    )
    for name, figures in (results | {"mean": np.mean(list(results.values()), axis=0)}).items():
        row(name, *(f"{x:.3f}" for x in figures))


def new_words(_: range) -> None:
    """The first hundred, for a reader to judge."""
    recent = all_posts(sorted(DATA.glob("zh/recent/*.parquet")))["text"].to_pylist()
    for lang, texts in {
        "zh": recent,
        **{lang: sample_posts(lang, 10**6, 0) for lang in ("en", "fr")},
    }.items():
        with workspace_with(texts, lang) as workspace:
            lexicon = build(workspace, lang)
            for origin in ("new", "changed"):
                words = lexicon.entries.query("origin == @origin").sort_values("evidence", ascending=False)[
                    "emotion"
                ]
                print(
                    f"\n{lang}, {len(words)} {origin}:",
                    *(f"{word} {name}," for word, name in words[:100].items()),
                )
            print(lexicon.manifest["learning"])


if __name__ == "__main__":
    parts = {
        "planted": planted_words,
        "changes": changed_words,
        "categories": own_categories,
        "new": new_words,
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](range(arguments.first_seed, arguments.first_seed + arguments.seeds))
