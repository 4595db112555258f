"""What the figures are drawn from: colours, top words and the walk's curve."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.config.emotions import NEUTRAL, load_scheme
from emolex_tasks.releases.manifest import ReleaseManifest

Counted = Literal["own", "starter", "summed"]

# Six of Okabe and Ito's colours, which colour-blind readers tell apart, and a violet in place of their black.
_USUAL = {
    "disgust": "#785ef0",
    "sadness": "#0072b2",
    "anger": "#d55e00",
    "happiness": "#e69f00",
    "like": "#cc79a7",
    "fear": "#009e73",
    "surprise": "#56b4e9",
}
_FURTHER = (
    *("#8a6d3b", "#9bb832", "#dc4446", "#b8399a", "#4b4f9e", "#1f8a8f", "#c9a0ee"),
    *("#7f7a2a", "#8fb8f0", "#a33b58", "#6fd0a0", "#f0a58c", "#5d7890"),
)
_GREY = "#bbbbbb"


def colours(emotions: Sequence[str]) -> dict[str, str]:
    """An emotion keeps its colour in every scheme: joy has that of happiness."""
    usual, chosen = load_scheme("dutir7"), {NEUTRAL: _GREY}
    for name in sorted(emotions, key=lambda name: name not in _USUAL):
        if (index := usual.index(name)) is not None and _USUAL[usual.names[index]] not in chosen.values():
            chosen[name] = _USUAL[usual.names[index]]
    spare = cycle([colour for colour in (*_FURTHER, *_USUAL.values()) if colour not in chosen.values()])
    return {name: chosen.get(name) or next(spare) for name in (*emotions, NEUTRAL)}


def posts_counted(manifest: ReleaseManifest, entries: pa.Table) -> Counted:
    """Whose posts the column `posts` counts. Format 1 added the starter's to the user's."""
    return "summed" if manifest.inputs.starter and "starter_posts" not in entries.column_names else "own"


def strongest(entries: pa.Table, emotions: Sequence[str]) -> pa.Table:
    """The entries of these emotions, strongest first."""
    rows = entries.filter(pc.is_in(entries["emotion"], pa.array(emotions, pa.string())))
    return rows.sort_by([("strength", "descending"), ("posts", "descending"), ("term", "ascending")])


def top_words(entries: pa.Table, emotions: Sequence[str], most: int) -> dict[str, list[dict[str, Any]]]:
    entries = entries.select(["term", "emotion", "strength", "posts"])
    return {emotion: strongest(entries, [emotion])[:most].to_pylist() for emotion in emotions}


def by_emotion(words: pa.Table, emotions: Sequence[str]) -> dict[str, pa.Table]:
    """For each emotion that has any of these words, its own in the same order."""
    groups = {emotion: words.filter(pc.field("emotion") == emotion) for emotion in emotions}
    return {emotion: rows for emotion, rows in groups.items() if len(rows)}


def convergence(changes: Sequence[float]) -> dict[str, Any] | None:
    """The change in each round on a logarithmic axis. Positions are percentages, from the top left."""
    if not changes:
        return None
    powers = [math.log10(max(change, 1e-16)) for change in changes]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x(round_number: int) -> float:
        return round(100 * (round_number - 1) / max(len(changes) - 1, 1), 2)

    def y(power: float) -> float:
        return round(100 * (high - power) / (high - low), 2)

    rounds = range(1, len(changes) + 1)
    return {
        "points": [
            (x(n), y(power), change) for n, power, change in zip(rounds, powers, changes, strict=True)
        ],
        "rounds": [(x(n), n) for n in rounds[:: math.ceil(len(rounds) / 9)]],
        "powers": [(y(power), power) for power in range(low, high + 1, math.ceil((high - low) / 8))],
    }
