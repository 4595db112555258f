"""How often corrected intervals hold the true share, over 500 draws of 300 labels; and ppi-python on the same draws.

python benchmarks/correction.py      PPI_PYTHON may name an interpreter that has ppi-python, to save installing it

Each set is scored by its language's starter of an earlier commit, which unlike today's was trained on none of these
sets. The true share is that of all the set's labels.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from harness import DATA, ROOT, header, row

from emolex_tasks import Lexicon, shares
from emolex_tasks.analysis import estimates
from emolex_tasks.analysis.posts import posts_table
from emolex_tasks.analysis.sheet import Sheet
from emolex_tasks.analysis.totals import Scored

DRAWS, LABELS, MOST_TEXTS, RARE = 500, 300, 10_000, 0.03
EARLIER = "d42c014"
SETS = {
    "brighter_chn": "zh",
    "crowdflower_en": "en",
    "dailydialog_en": "en",
    "meld_en": "en",
    "isear_en": "en",
    "emotion_stimulus_en": "en",
    "emotexttokids_fr": "fr",
    "brighter_ptmz": "pt",
    "deisear_de": "de",
}
# One population of three groups, whose shares and errors differ. They get about 240, 45 and 15 of the labels.
GROUPS = {"dailydialog_en": 8000, "isear_en": 1500, "meld_en": 500}


class Population(NamedTuple):
    posts: pd.DataFrame
    truth: np.ndarray  # (texts, classes and valence)
    scores: np.ndarray
    counted: np.ndarray  # one-hot, as the lexicon classes each text


def population(name: str, lexicon: Lexicon) -> Population:
    scheme = lexicon.scorer.scheme
    posts = (
        pd.read_parquet(DATA / f"multi/labelled/{name}.parquet")
        .dropna(subset="label")
        .drop_duplicates("text")
    )
    posts = posts.sample(min(len(posts), MOST_TEXTS), random_state=0)[["text", "label"]]
    own = {
        x: "neutral" if scheme.index(x) is None else scheme.names[scheme.index(x)]
        for x in set(posts["label"])
    }
    posts["label"] = posts["label"].map(own)
    scored = Scored.of(lexicon.scorer, posts_table(pa.array(posts["text"])))
    truth = Sheet(posts["text"].tolist(), [], posts["label"].tolist(), {}, 0).truth(scheme)
    truth = np.column_stack((truth, truth[:, :-1] @ lexicon.scorer.signs))
    scores = np.column_stack((scored.probabilities, scored.valence))
    counted = np.eye(len(scored.classes))[scored.top]
    return Population(*(values[scored.has_text] for values in (posts, truth, scores, counted)))


def corrected(truth: np.ndarray, scores: np.ndarray, groups: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(value, low and high; draws; groups; classes and valence)."""
    texts = np.bincount(groups)
    means = np.array([scores[groups == group].mean(axis=0) for group in range(len(texts))])

    def one(rows: np.ndarray) -> np.ndarray:
        parts = (estimates.corrected_shares, slice(-1)), (estimates.corrected_signed_mean, slice(-1, None))
        found = [
            correct(
                estimates.Sample(groups[rows], truth[rows, part], scores[rows, part]), means[:, part], texts
            )
            for correct, part in parts
        ]
        return np.concatenate(found, axis=-1)

    return np.stack(list(map(one, draws)), axis=1)


def draws_of(count: int) -> np.ndarray:
    rng = np.random.default_rng(1)
    return np.array([rng.choice(count, LABELS, replace=False) for _ in range(DRAWS)])


def held(low: np.ndarray, high: np.ndarray, true: np.ndarray) -> np.ndarray:
    return ((low <= true) & (true <= high)).mean(axis=0)


def span(coverage: np.ndarray) -> str:
    return f"{coverage.mean():.1%} ({coverage.min():.1%})"


def width(low: np.ndarray, high: np.ndarray) -> str:
    return f"{100 * (high - low).mean():.2f}"


def peer_python(scratch: Path) -> str:
    if "PPI_PYTHON" not in os.environ:
        subprocess.run([sys.executable, "-m", "venv", scratch / "peer"], check=True)
        subprocess.run([scratch / "peer/bin/pip", "install", "--quiet", "ppi-python==0.2.3"], check=True)
    return os.environ.get("PPI_PYTHON", str(scratch / "peer/bin/python"))


def earlier_starters(scratch: Path) -> Path:
    folder = "emolex_tasks/data/starters"
    subprocess.run(["git", "archive", "-o", scratch / "starters.zip", EARLIER, folder], cwd=ROOT, check=True)
    shutil.unpack_archive(scratch / "starters.zip", scratch)
    return scratch / folder


def main(scratch: Path) -> None:
    starters = earlier_starters(scratch)
    peer, file, rare, loaded = peer_python(scratch), scratch / "draws.npz", [], {}
    header(
        *(
            "set",
            "texts",
            "largest error uncorrected",
            "coverage (worst class)",
            "ppi-python's",
            "of valence",
        ),
        *("width", "labels alone", "ppi-python's", "its labels alone", "mean gap to ppi-python's estimate"),
    )
    for name, lang in SETS.items():
        lexicon = Lexicon.load(starters / lang)
        posts, truth, scores, counted = loaded[name] = population(name, lexicon)
        draws, true = draws_of(len(posts)), truth.mean(axis=0)
        found = corrected(truth, scores, np.zeros(len(posts), int), draws)[:, :, 0]
        through_api = shares(posts, lexicon, labels=posts.iloc[draws[0]])[lexicon.emotions]
        if not np.allclose(through_api, found[0, 0, :-2], atol=2e-3):
            sys.exit(f"{name}: `shares` differs from the estimator that is measured here")
        present = np.flatnonzero(true[:-1] > 0)
        value, low, high = found[:, :, present]
        alone = estimates.share(truth[draws].sum(axis=1)[:, present], np.array(LABELS))
        np.savez(file, truth=truth[:, present], scores=scores[:, present], draws=draws)
        subprocess.run([peer, ROOT / "benchmarks/peers/ppi.py", file], check=True)
        theirs = np.load(file)
        ours, its = held(low, high, true[present]), held(*theirs["ppi"], true[present])
        rare += [pair for *pair, share in zip(ours, its, true[present], strict=True) if share < RARE]
        row(
            *(name, f"{len(posts):,}", f"{100 * np.abs(counted.mean(axis=0) - true[:-1]).max():.0f}"),
            *(span(ours), span(its), f"{held(*found[1:, :, -1], true[-1]):.1%}"),
            *(
                width(low, high),
                width(alone.low, alone.high),
                width(*theirs["ppi"]),
                width(*theirs["classical"]),
            ),
            f"{100 * np.abs(value - theirs['ppi'].mean(axis=0)).mean():.2f}",
        )
    ours, its = np.transpose(rare)
    print(
        f"\nWidths are in points. The {len(rare)} classes under {RARE:.0%}: {span(ours)}; ppi-python {span(its)}."
    )
    small_groups(loaded)


def small_groups(loaded: dict[str, Population]) -> None:
    truth = np.concatenate([loaded[name].truth[:size] for name, size in GROUPS.items()])
    scores = np.concatenate([loaded[name].scores[:size] for name, size in GROUPS.items()])
    groups = np.repeat(range(len(GROUPS)), list(GROUPS.values()))
    draws = draws_of(len(groups))
    _, low, high = corrected(truth, scores, groups, draws)
    header("group", "labels on average", "coverage (worst class)", "of valence", "width", "labels alone")
    for group, name in enumerate(GROUPS):
        true, is_own = truth[groups == group].mean(axis=0), (groups[draws] == group)[:, :, None]
        coverage = held(low[:, group], high[:, group], true)
        alone = estimates.share((truth[draws, :-1] * is_own).sum(axis=1), is_own.sum(axis=1))
        widths = width(low[:, group, :-1], high[:, group, :-1]), width(alone.low, alone.high)
        row(
            name,
            f"{is_own.mean() * LABELS:.0f}",
            span(coverage[:-1][true[:-1] > 0]),
            f"{coverage[-1]:.1%}",
            *widths,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
