"""A user's last word on some words: `word, emotion` pins one, and `word, ban` removes one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emolex_tasks.emotions import Scheme
from emolex_tasks.errors import UserError
from emolex_tasks.lexicon.entries import entry_table
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.sources.tables import read_rows
from emolex_tasks.text.pairs import JOIN
from emolex_tasks.text.terms import NOT
from emolex_tasks.text.tokenizer import Tokenizer

BAN_WORDS = ("ban", "banned", "neutral", "none")
PIN_WEIGHT = 12.0  # about as strong as the strongest words that a corpus gives


@dataclass(frozen=True)
class Overrides:
    pins: dict[str, int]
    bans: frozenset[str]

    def applied(self, scorer: Scorer, entries: pa.Table) -> tuple[Scorer, pa.Table]:
        words = sorted({*self.pins, *self.bans})
        if not words:
            return scorer, entries
        pinned = np.eye(len(scorer.scheme))[list(self.pins.values())]
        known = {row["term"]: row for row in entries.filter(pc.field("term").isin(words)).to_pylist()}
        posts = np.array([known.get(word, {}).get("posts", 0) for word in self.pins], int)
        tags = [known.get(word, {}).get("pos", "") for word in self.pins]
        rows = entry_table(scorer.scheme, list(self.pins), pinned, posts, tags, np.ones(len(posts)))
        entries = pa.concat_tables(
            [rows, entries.filter(~pc.field("term").isin(words))], promote_options="default"
        )

        # A row of zeros, unlike no row, also keeps a word's characters from speaking for it.
        changed = {term: np.zeros(len(scorer.bias)) for word in words for term in (word, NOT + word)}
        for word, row in zip(self.pins, pinned, strict=True):
            changed[word][:-1] = row if scorer.rule == "vote" else row * PIN_WEIGHT
        kept = [i for i, term in enumerate(scorer.terms) if changed.keys().isdisjoint(term.split(JOIN))]
        scorer = replace(
            scorer,
            terms=[*(scorer.terms[i] for i in kept), *changed],
            weights=np.vstack((scorer.weights[kept], *changed.values())).astype(np.float32),
            dictionary=sorted({*scorer.dictionary, *words}),
        )
        return scorer, entries


def read_overrides(path: Path, scheme: Scheme, tokenizer: Tokenizer) -> Overrides:
    pins, bans = {}, set()
    rows = [row if len(row) > 1 else row[0].rsplit(maxsplit=1) for row in read_rows(path)]
    header = next((i for i, row in enumerate(rows[:5]) if row[0].lower() in ("term", "word", "词语")), -1)
    for word, action, *_ in ([*row, ""] for row in rows[header + 1 :]):
        (term,) = tokenizer.terms([word])
        if action.lower() in BAN_WORDS:
            bans.add(term)
        elif (emotion := scheme.index(action)) is not None:
            pins[term] = emotion
        else:
            raise UserError(
                f"{path}: after {word!r} write ban, or one of {', '.join(scheme.names)}; not {action!r}"
            )
    return Overrides(
        {word: emotion for word, emotion in pins.items() if word and word not in bans}, frozenset(bans)
    )
