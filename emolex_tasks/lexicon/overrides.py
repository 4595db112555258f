"""A user's last word on some words: `word, emotion` pins one, and `word, ban` removes one."""

import re
from collections.abc import Mapping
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
from emolex_tasks.sources.files.word_lists import WORD_HEADERS
from emolex_tasks.text.pairs import JOIN
from emolex_tasks.text.terms import NOT
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind

LABEL_NAMES = ("emotion", "label", "情绪")
BAN_WORDS = ("ban", "banned", "neutral", "none")
PIN_WEIGHT = 12.0  # about as strong as the strongest words that a corpus gives
_CHINESE = re.compile("[一-鿿]")


@dataclass(frozen=True)
class Overrides:
    pins: dict[str, int] = field(default_factory=dict)
    bans: frozenset[str] = frozenset()

    def applied(
        self, scorer: Scorer, entries: pa.Table, counts: Mapping[str, int] = {}
    ) -> tuple[Scorer, pa.Table]:
        """`counts` has the posts of pinned words that are not among the entries."""
        words = sorted({*self.pins, *self.bans})
        if not words:
            return scorer, entries
        scheme, kinds = scorer.scheme, scorer.tokenizer.kinds(words)
        emoticons = set(compress(words, kinds == Kind.EMOTICON))
        listed = {word: emotion for word, emotion in self.pins.items() if word not in emoticons}
        one_hot = np.eye(len(scheme))
        known = {row["term"]: row for row in entries.filter(pc.field("term").isin(words)).to_pylist()}
        posts = np.array([counts.get(word, known.get(word, {}).get("posts", 0)) for word in listed], int)
        tags = [known.get(word, {}).get("pos", "") for word in listed]
        rows = entry_table(
            scheme, list(listed), one_hot[list(listed.values())], posts, tags, np.ones(len(posts))
        )
        if "origin" in entries.column_names:
            others = [known.get(word, {}).get("starter_posts", 0) for word in rows["term"].to_pylist()]
            further = {"origin": ["user"] * len(rows), "evidence": [0] * len(rows), "starter_posts": others}
            for column in entries.drop_columns(rows.column_names).schema:
                rows = rows.append_column(
                    column, pa.array(further.get(column.name, [None] * len(rows)), column.type)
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
    for word, action in read_marks(path):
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


def read_marks(path: Path) -> list[tuple[str, str]]:
    """Each word and what is written after it. Under a header, as in a review sheet, unmarked rows are skipped."""
    rows = read_rows(path)
    for number, names in enumerate([cell.lower() for cell in row] for row in rows[:5]):
        if len(names) > 1 and (found := [i for i, name in enumerate(names) if name in WORD_HEADERS]):
            action = next((i for i, name in enumerate(names) if name in LABEL_NAMES), found[0] + 1)
            marked = [row for row in rows[number + 1 :] if len(row) > max(action, found[0]) and row[action]]
            return [(row[found[0]], row[action]) for row in marked]
    cells = [[*(row if len(row) > 1 else row[0].rsplit(maxsplit=1)), ""] for row in rows]
    return [
        (row[0], row[1])
        for row in cells
        if row[0].lower() not in WORD_HEADERS or row[1].lower() not in LABEL_NAMES
    ]
