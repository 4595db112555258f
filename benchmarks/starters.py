"""Prints the tables of docs/starters.md: the starters beside their teacher and those of emolex 0.1.0.

    python benchmarks/starters.py CACHE_FOLDER [held_out] [shipped] [chinese] [sizes]

CACHE_FOLDER is that of `scripts/rebuild_starter.py`, after `earlier_recipe.py` has added to it.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.parquet as pq
from harness import DATA, EMOLEX, ROOT, header, median_of, row, timed

from emolex_tasks import Lexicon, resources
from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.config.emotions import Scheme, load_scheme
from emolex_tasks.evaluation import measure, metrics
from emolex_tasks.evaluation.labelled import Labelled
from emolex_tasks.lexicon.lexicon import STARTERS
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.text.tokens import Kind

sys.path.append(str(ROOT / "scripts"))
from labelled_sets import TEST, TRAIN, LabelledSet, load_sets
from rebuild_starter import Training
from teacher import Teacher

TEACHER_TEXTS = 600  # per set; the teacher is a thousand times slower than a table


@dataclass(frozen=True)
class Answers:
    gold: np.ndarray
    probabilities: np.ndarray  # (text, the set's emotions), given that a text has one
    is_neutral: np.ndarray
    neutral: np.ndarray  # its probability

    @classmethod
    def of_table(cls, scorer: Scorer, test: Labelled, scheme: Scheme) -> Self:
        scores = scorer.score(test.texts)
        folded = scores.probabilities @ scheme.folding(scorer.scheme.names)
        return cls(test.classes(scheme)[0], folded, scores.is_neutral, scores.neutral)

    @classmethod
    def of_teacher(cls, teacher: Teacher, test: Labelled, scheme: Scheme) -> Self:
        shares = teacher(test.texts, scheme)
        is_neutral = shares.argmax(axis=1) == len(scheme)
        return cls(test.classes(scheme)[0], normalise_rows(shares[:, :-1]), is_neutral, shares[:, -1])

    def first(self, count: int) -> Self:
        return type(self)(*(column[:count] for column in vars(self).values()))

    @property
    def is_emotional(self) -> np.ndarray:
        return self.gold < self.probabilities.shape[1]

    @property
    def emotions_f1(self) -> float:
        rows, classes = self.is_emotional, self.probabilities.shape[1]
        return metrics.macro_f1(
            metrics.confusion(self.gold[rows], self.probabilities[rows].argmax(axis=1), classes)
        )

    @property
    def f1(self) -> float:
        """With neutral as a class, if the set has it."""
        if self.is_emotional.all():
            return self.emotions_f1
        neutral = self.probabilities.shape[1]
        decided = np.where(self.is_neutral, neutral, self.probabilities.argmax(axis=1))
        return metrics.macro_f1(metrics.confusion(self.gold, decided, neutral + 1))

    @property
    def calibration_error(self) -> float:
        return metrics.calibration_error(self.probabilities[self.is_emotional], self.gold[self.is_emotional])


def figures(*values: float) -> list[str]:
    return [f"{value:.3f}".removeprefix("0") for value in values]


def scheme_of(labelled: LabelledSet) -> Scheme:
    return load_scheme(labelled.source.scheme)


def held_out(cache: Path) -> None:
    """Each set but for its development part, on which the recipe's few constants were chosen."""
    training, rows = Training(DATA, cache, holding_out=True), []
    header(
        "language",
        "set",
        "texts",
        "0.1.0",
        "now",
        "now, sample",
        "teacher, sample",
        "neutral: true",
        "0.1.0",
        "now",
    )
    for each in sorted((x for x in load_sets(DATA) if x.is_held_out), key=lambda x: x.lang):
        whole, scheme = each.part(TRAIN, TEST), scheme_of(each)
        scorers = Scorer.load(cache / "earlier-held-out" / each.lang), training.fit(each.lang)[0]
        before, now = (Answers.of_table(scorer, whole.single_labelled(), scheme) for scorer in scorers)
        teacher = Answers.of_teacher(training.teacher, whole.single_labelled(TEACHER_TEXTS), scheme)
        rows.append([before.f1, now.f1, now.first(TEACHER_TEXTS).f1, teacher.f1])
        shares = (f"{x.mean():.0%}" for x in (~now.is_emotional, before.is_neutral, now.is_neutral))
        row(each.lang, each.source.name, f"{len(now.gold):,}", *figures(*rows[-1]), *shares)
    row("mean", "", "", *figures(*np.mean(rows, axis=0)), "", "", "")


def shipped(cache: Path) -> None:
    teacher, by_language = Training(DATA, cache).teacher, defaultdict(list)
    columns = (
        "0.1.0",
        "now",
        "now, sample",
        "teacher, sample",
        "emotions: 0.1.0",
        "now",
        "calibration error: 0.1.0",
        "now",
    )
    header("language", "set", "texts", *columns)
    for lang in resources.languages():
        scorers = Scorer.load(cache / "earlier" / lang), Lexicon.load(lang).scorer
        for each in (x for x in load_sets(DATA) if x.lang == lang and x.part(TEST).examples):
            test, scheme = each.part(TEST), scheme_of(each)
            before, now = (Answers.of_table(scorer, test.single_labelled(), scheme) for scorer in scorers)
            taught = Answers.of_teacher(teacher, test.single_labelled(TEACHER_TEXTS), scheme)
            values = [
                before.f1,
                now.f1,
                now.first(TEACHER_TEXTS).f1,
                taught.f1,
                before.emotions_f1,
                now.emotions_f1,
            ]
            by_language[lang].append([*values, before.calibration_error, now.calibration_error])
            row(lang, each.source.name, f"{len(now.gold):,}", *figures(*by_language[lang][-1]))
    header("language", *columns)
    means = {lang: np.mean(rows, axis=0) for lang, rows in by_language.items()}
    for lang, values in (means | {"mean": np.mean(list(means.values()), axis=0)}).items():
        row(lang, *figures(*values))


def chinese(cache: Path) -> None:
    (nlpcc,) = (x.part(TEST).single_labelled() for x in load_sets(DATA) if x.source.name == "nlpcc")
    posts = (
        pq.read_table(sorted(DATA.glob("zh/recent/*.parquet")), columns=["text"])["text"]
        .drop_null()
        .to_pylist()
    )
    posts = [text for text in posts if "[" in text]
    header(
        "starter",
        "NLPCC, emotional and with no emoticon",
        "calibration error",
        "with `none`",
        "emoticon uses with no weight",
    )
    for name, folder in (("0.1.0", cache / "earlier"), ("now", STARTERS)):
        scorer = Scorer.load(folder / "zh")
        result = measure.on_sentences(scorer, measure.EvaluationSet.of(nlpcc, scorer))
        tokens = scorer.tokenizer(posts)
        uses = np.bincount(tokens.ids, minlength=len(tokens.vocabulary)) * (tokens.kinds == Kind.EMOTICON)
        uses *= [term.startswith("[") for term in tokens.vocabulary]
        unknown = uses[~scorer.vectors(tokens.vocabulary).any(axis=1)].sum() / uses.sum()
        with_interval = [
            "{} ({} to {})".format(*figures(x["macro_f1"], *x["macro_f1_interval"]))
            for x in (result, result["with_neutral"])
        ]
        row(name, with_interval[0], *figures(result["calibration_error"]), with_interval[1], f"{unknown:.1%}")


def sizes(_: Path) -> None:
    header("language", "entries", "terms", "MB", "seconds to score a text")
    for lang in resources.languages():
        lexicon, size = Lexicon.load(lang), sum(path.stat().st_size for path in (STARTERS / lang).iterdir())
        run = median_of([timed(*EMOLEX, "score", "--lang", lang, next(iter(lexicon))) for _ in range(3)])
        row(
            lang,
            f"{len(lexicon):,}",
            f"{len(lexicon.scorer.terms):,}",
            f"{size / 1e6:.1f}",
            f"{run.seconds:.2f}",
        )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (held_out, shipped, chinese, sizes)}
    for chosen in sys.argv[2:] or tables:
        tables[chosen](Path(sys.argv[1]).resolve())
