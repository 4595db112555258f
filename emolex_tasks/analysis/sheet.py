"""A filled labelling sheet: each text with the answers of its coders."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self, TypedDict

import numpy as np
import pyarrow as pa

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL, Scheme
from emolex_tasks.evaluation import metrics
from emolex_tasks.evaluation.label_files import CODER, split
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.training_keys import is_training_text, lacks_training_keys

CHANCE_OVERLAP, CHANCE_TEXTS = 0.05, 3  # common remarks turn up in any two samples, however small


class CoderAgreement(TypedDict):
    coders: list[str]
    texts: int  # that both labelled
    agreement: float
    kappa: float | None


@dataclass(frozen=True)
class Sheet:
    """The rows that have a text and at least one answer. Answers are in lower case, and empty if not given."""

    texts: list[str]
    posts: list[str]  # the ids that `emolex sample` wrote, if any
    settled: list[str]  # the column `label`
    coders: dict[str, list[str]]
    skipped: int  # rows left empty above the last one that has an answer

    @classmethod
    def of(cls, table: pa.Table, where: object) -> Self:
        """From a table of strings with `text`, and `label` or `coder1`, `coder2` and so on."""
        coders = [name for name in table.column_names if CODER.fullmatch(name)]
        if "text" not in table.column_names or not (coders or "label" in table.column_names):
            raise UserError(
                f"{where} needs the columns text and label; it has {', '.join(table.column_names)}"
            )

        def cells(name: str) -> list[str]:
            values = table[name].to_pylist() if name in table.column_names else [None] * len(table)
            return [(value or "") if name == "text" else (value or "").strip().lower() for value in values]

        columns = {name: cells(name) for name in ("text", "post", "label", *coders)}
        has_text = [row for row, text in enumerate(columns["text"]) if text]
        rows = [row for row in has_text if any(columns[name][row] for name in ("label", *coders))]
        if not rows:
            raise UserError(
                f"{where} has no labels yet; fill in its column {coders[0] if coders else 'label'}"
            )
        kept = {name: [values[row] for row in rows] for name, values in columns.items()}
        skipped = has_text.index(rows[-1]) + 1 - len(rows)
        return cls(kept.pop("text"), kept.pop("post"), kept.pop("label"), kept, skipped)

    @property
    def answers(self) -> list[list[str]]:
        """For each text its settled label, or else what each coder said."""
        return [
            [x for cell in ([label] if label else filter(None, answers)) for x in split(cell) or [NEUTRAL]]
            for label, *answers in zip(self.settled, *self.coders.values(), strict=True)
        ]

    def first_answers(self) -> Labelled:
        """One label per text. Leaving out the texts that coders dispute would leave out the hard ones."""
        return Labelled(self.texts, [answers[0] for answers in self.answers], [""] * len(self.texts))

    def flat(self) -> Labelled:
        """One row for each of `answers`."""
        pairs = [(text, x) for text, answers in zip(self.texts, self.answers, strict=True) for x in answers]
        return Labelled([text for text, _ in pairs], [answer for _, answer in pairs], [""] * len(pairs))

    def truth(self, scheme: Scheme) -> np.ndarray:
        """(texts, emotions and neutral). Coders who disagree share a text; a label outside the scheme is neutral."""
        counts = np.array(list(map(len, self.answers)))
        truth = np.zeros((len(counts), len(scheme) + 1))
        np.add.at(truth, (np.repeat(np.arange(len(counts)), counts), self.flat().classes(scheme)[0]), 1)
        return truth / counts[:, None]

    def agreements(self, scheme: Scheme) -> list[CoderAgreement]:
        """For each pair of coders who labelled the same texts. Two names of one emotion agree."""
        result = list[CoderAgreement]()
        for pair in combinations(self.coders, 2):
            both = [row for row in zip(*map(self.coders.__getitem__, pair), strict=True) if all(row)]
            if not both:
                continue
            answers = [answer for row in both for answer in row]
            numbers = Labelled(answers, answers, answers).classes(scheme)[0]
            first, second = (
                np.where(numbers == metrics.NO_CLASS, answers, numbers.astype(str)).reshape(-1, 2).T
            )
            agreement = float(np.mean(first == second))
            result.append(
                {
                    "coders": [*pair],
                    "texts": len(both),
                    "agreement": agreement,
                    "kappa": metrics.kappa(first, second),
                }
            )
        return result


def trained_on(lexicon: Lexicon, texts: list[str]) -> np.ndarray | None:
    """Which texts the lexicon, or the starter under it, learned the labels of. So few that it is chance do not count.

    Returns None for a release that learned from its builder's labels and does not record which.
    """
    if lacks_training_keys(lexicon):
        return None
    found = is_training_text(lexicon, lexicon.scorer.tokenizer(texts))
    return found & (found.sum() > max(CHANCE_OVERLAP * len(texts), CHANCE_TEXTS))
