"""Measuring a finished lexicon, ours or anyone's, outside a build."""

from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa

from emolex_tasks.analysis.sheet import CHANCE_OVERLAP, CoderAgreement, Sheet, trained_on
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.label_files import CODER, read_columns
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.evaluation.metrics import ReferenceAgreement
from emolex_tasks.evaluation.references import Reference, read_reference
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.lexicon.tables import language_labels
from emolex_tasks.releases.choosing import choose_language, choose_lexicon, choose_router
from emolex_tasks.sources.schemes import read_scheme
from emolex_tasks.text.tokenizer import Tokenizer


class Evaluation(TypedDict, total=False):
    lexicon: str
    entries: int
    all_rows: measure.AllRows
    sentences: measure.SentenceScores
    ignored_labels: dict[str, int]
    trained_on: int  # rows left out for that reason
    coders: list[CoderAgreement]
    reference: ReferenceAgreement


def evaluate_lexicon(
    workspace: Workspace,
    name: str | None,
    labels: Path | None,
    reference: Path | None,
    lang: str | None = None,
    emotions: str | None = None,
    **reading: str | None,
) -> Evaluation:
    """A lexicon that is a single file is scored by the paper's vote. `reading` has options of `read_labelled`."""
    lexicon = None
    if labels and not lang and (not name or Path(name).is_file()):
        lang = _language_of(workspace, read_columns(labels, scheme=None, **reading))
    if name and Path(name).is_file():
        tokenizer = Tokenizer(choose_language(workspace, lang))
        scheme = read_scheme(emotions or tokenizer.pack.emotions, workspace.home)
        words, which = read_reference(Path(name), scheme, tokenizer), f"{name} (by voting)"
        scorer = Scorer.voting(tokenizer, scheme, words.words, words.distributions)
    else:
        lexicon, which = choose_lexicon(workspace, name, lang)
        scorer = lexicon.scorer
        if emotions and read_scheme(emotions, workspace.home).names != lexicon.emotions:
            raise UserError(
                f"{which} has its own emotions; --emotions is for a lexicon that is a single file"
            )
        words = Reference(list(lexicon), distributions_of(lexicon.table, scorer.scheme))
    result: Evaluation = {"lexicon": which, "entries": len(words.words)}
    if labels:
        columns, sheet = read_columns(labels, scheme=scorer.scheme, **reading), None
        if any(map(CODER.fullmatch, columns.column_names)):
            sheet = Sheet.of(columns, labels)
        labelled = (
            sheet.first_answers() if sheet else read_labelled(labels, scorer.lang, scorer.scheme, **reading)
        )
        add_labels(result, scorer, lexicon, labelled, sheet)
    if reference:
        theirs = read_reference(reference, scorer.scheme, scorer.tokenizer)
        result["reference"] = measure.against_reference(words, theirs, scorer.scheme)
    return result


def _language_of(workspace: Workspace, table: pa.Table) -> str | None:
    """That of most texts; the workspace's own if the file lists it among several."""
    router, listed = choose_router(workspace), language_labels(table)
    router.split(table["text"].combine_chunks().fill_null(""), listed)
    if listed is not None and router.lexicons.default in router.texts:
        return router.lexicons.default
    return next((lexicon.lang for lexicon in router.used()), None)


def add_labels(
    result: Evaluation, scorer: Scorer, lexicon: Lexicon | None, labelled: Labelled, sheet: Sheet | None
) -> Evaluation:
    """Add the measurements on labelled texts, but for those that the lexicon was trained on."""
    trained = None if lexicon is None else trained_on(lexicon, labelled.texts)
    if trained is not None and trained.any():
        if trained.mean() > 1 - CHANCE_OVERLAP:
            raise UserError(
                f"{result['lexicon']} was trained on these labels, which would flatter it; measure it on others, "
                "such as a new `emolex sample --seed 1`"
            )
        labelled, result["trained_on"] = labelled.take(np.flatnonzero(~trained).tolist()), int(trained.sum())
    sentences = measure.EvaluationSet.of(labelled, scorer)
    if not sentences.is_emotional.any():
        raise UserError(f"no labelled sentence has an emotion of {scorer.scheme.name}")
    result["all_rows"] = measure.on_all_rows(scorer, sentences)
    result["sentences"] = measure.on_sentences(scorer, sentences)
    result["ignored_labels"] = labelled.ignored(sentences.scheme)
    if sheet and (agreements := sheet.agreements(sentences.scheme)):
        result["coders"] = agreements
    return result
