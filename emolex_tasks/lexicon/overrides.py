"""A user's last word on some words: `word, emotion` pins one, and `word, ban` removes one."""

import re
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import Scheme
from emolex_tasks.lexicon.entries import entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.sources.files.tables import read_rows
from emolex_tasks.text.pairs import JOIN
from emolex_tasks.text.terms import NOT
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

WORD_COLUMNS = ("term", "word", "词语")
LABEL_NAMES = ("emotion", "label", "情绪")
BAN_WORDS = ("ban", "banned", "neutral", "none")
PIN_WEIGHT = 12.0  # about as strong as the strongest words that a corpus gives
_CHINESE = re.compile("[一-鿿]")


@dataclass(frozen=True)
class Overrides:
    pins: dict[str, int] = field(default_factory=dict)
    bans: frozenset[str] = frozenset()

    def applied(self, scorer: Scorer, entries: pa.Table) -> tuple[Scorer, pa.Table]:
        words = sorted({*self.pins, *self.bans})
        if not words:
            return scorer, entries
        scheme, kinds = scorer.scheme, scorer.tokenizer.kinds(words)
        emoticons = set(compress(words, kinds == Kind.EMOTICON))
        listed = {word: emotion for word, emotion in self.pins.items() if word not in emoticons}
        one_hot = np.eye(len(scheme))
        known = {row["term"]: row for row in entries.filter(pc.field("term").isin(words)).to_pylist()}
        posts = np.array([known.get(word, {}).get("posts", 0) for word in listed], int)
        tags = [known.get(word, {}).get("pos", "") for word in listed]
        rows = entry_table(
            scheme, list(listed), one_hot[list(listed.values())], posts, tags, np.ones(len(posts))
        )
        entries = pa.concat_tables(
            [rows, entries.filter(~pc.field("term").isin(words))], promote_options="default"
        )

        # A row of zeros, unlike no row, also keeps a word's characters from speaking for it.
        changed = {term: np.zeros(len(scorer.bias)) for word in words for term in (word, NOT + word)}
        weight = 1 if scorer.rule == "vote" else PIN_WEIGHT
        for word, emotion in self.pins.items():
            changed[word][:-1] = weight * one_hot[emotion]
            changed[NOT + word][:-1] = weight * scheme.opposites[emotion]
        # One character is whole already; in the dictionary, it would cut up the words that hold it.
        whole = {word for word in words if len(word) > 1} - emoticons
        kept = [i for i, term in enumerate(scorer.terms) if changed.keys().isdisjoint(term.split(JOIN))]
        scorer = replace(
            scorer,
            terms=[*(scorer.terms[i] for i in kept), *changed],
            weights=np.vstack((scorer.weights[kept], *changed.values())).astype(np.float32),
            dictionary=sorted(whole.union(scorer.dictionary)),
        )
        return scorer, entries


def read_overrides(path: Path, scheme: Scheme, tokenizer: Tokenizer) -> Overrides:
    pins, bans = {}, set()
    rows = [row if len(row) > 1 else row[0].rsplit(maxsplit=1) for row in read_rows(path)]
    for word, action in _words_and_actions(rows):
        (term,) = tokenizer.terms([word])
        if not term or (tokenizer.pack.spaced and _CHINESE.search(term)):
            continue
        if action.lower() in BAN_WORDS:
            bans.add(term)
        elif (emotion := scheme.index(action)) is not None:
            pins[term] = emotion
        else:
            raise UserError(
                f"{path}: after {word!r} write ban, or one of {', '.join(scheme.names)}; not {action!r}"
            )
    return Overrides({word: emotion for word, emotion in pins.items() if word not in bans}, frozenset(bans))


def _words_and_actions(rows: list[list[str]]) -> list[tuple[str, str]]:
    """From the columns that a header names, or else the first two."""
    start, word, action = 0, 0, 1
    for number, names in enumerate([cell.lower() for cell in row] for row in rows[:5]):
        if found := [i for i, name in enumerate(names) if name in WORD_COLUMNS]:
            start, word = number + 1, found[0]
            action = next((i for i, name in enumerate(names) if name in LABEL_NAMES), word + 1)
            break
    cells = [dict(enumerate(row)) for row in rows[start:]]
    return [(row.get(word, ""), row.get(action, "")) for row in cells]
