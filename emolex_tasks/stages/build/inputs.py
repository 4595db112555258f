"""Reads the files that a plan names, so that a bad one fails before any work is done."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.marks import Quarantine, wording_keys
from emolex_tasks.evaluation.labelled import Labelled, read_labelled
from emolex_tasks.evaluation.references import Reference, read_reference
from emolex_tasks.lexicon.lexicon import STARTERS, Lexicon
from emolex_tasks.lexicon.overrides import Overrides, read_overrides
from emolex_tasks.methods.base import Needs
from emolex_tasks.methods.inputs import Inputs, TrainingSet, Vectors
from emolex_tasks.sources.files.word_lists import read_words
from emolex_tasks.sources.schemes import read_scheme
from emolex_tasks.stages.build.plan import Plan, digest
from emolex_tasks.stages.ingest.segment import Segmentation

HELD_OUT_LABELS = 10  # one in so many, when there is no test file
FEWEST_LABELS_TO_HOLD_OUT = 500


@dataclass(frozen=True, kw_only=True)
class BuildInputs(Inputs):
    """A method's inputs, and those that only the stages use."""

    segmentation: Segmentation
    test: Labelled | None
    quarantine: Quarantine
    reference: Reference | None
    ignored_labels: dict[str, int]
    tested_labels: int  # left out of the training set, since they are test sentences


def read_inputs(workspace: Workspace, plan: Plan, needs: Needs) -> BuildInputs:
    settings, lang = plan.settings, plan.lang
    for name, planned in plan.digests.items():
        if not Path(name).exists() or digest(Path(name)) != planned:
            raise UserError(f"{name} changed while the build was running; start the build again")
    segmentation = Segmentation.of(workspace, lang, settings)
    tokenizer = segmentation.tokenizer
    scheme = read_scheme(settings.emotions or needs.scheme or tokenizer.pack.emotions, workspace.home)
    seeds, prior, reference = (
        read_reference(path, scheme, tokenizer) if path else None
        for path in (settings.seeds, settings.prior, settings.reference)
    )
    names_file = workspace.home / (settings.label_names or "")
    labelled = partial(
        read_labelled,
        lang=lang,
        scheme=scheme,
        text_column=settings.label_text_column,
        label_column=settings.label_column,
        label_names=str(names_file) if str(names_file) in plan.digests else settings.label_names,
    )
    labels = TrainingSet.of([labelled(path) for path in settings.labels], tokenizer, scheme)
    test = labelled(settings.test) if settings.test else _held_out(labels)
    quarantine = Quarantine(tokenizer(test.texts if test else []))
    training = labels.take(np.flatnonzero(labels.allowed.any(axis=1) & ~quarantine(labels.tokens)))
    if settings.tune and not training.allowed[:, :-1].any():
        raise UserError("tuning needs emotional sentences that are not in the test; give them with --labels")
    return BuildInputs(
        tokenizer,
        scheme,
        training,
        given_seeds=_vectors(seeds),
        word_lists=[word for path in settings.word_lists for word in read_words(path)],
        starter=Lexicon.load(lang) if needs.starter and (STARTERS / lang).is_dir() else None,
        prior=_vectors(prior),
        overrides=read_overrides(settings.overrides, scheme, tokenizer)
        if settings.overrides
        else Overrides(),
        with_cues=needs.cues,
        pools_emoticons=needs.posts,
        segmentation=segmentation,
        test=test,
        quarantine=quarantine,
        reference=reference,
        ignored_labels=(seeds.ignored if seeds else {}) | labels.labelled.ignored(scheme),
        tested_labels=int(labels.allowed.any(axis=1).sum()) - len(training),
    )


def _vectors(lexicon: Reference | None) -> Vectors | None:
    return dict(zip(lexicon.words, lexicon.distributions, strict=True)) if lexicon else None


def _held_out(labels: TrainingSet) -> Labelled | None:
    """Picked by wording, so that every build picks the same."""
    if labels.allowed[:, :-1].any(axis=1).sum() < FEWEST_LABELS_TO_HOLD_OUT:
        return None
    keys = wording_keys(labels.tokens)
    return labels.labelled.take(np.flatnonzero((keys % HELD_OUT_LABELS == 0) & (keys > 0)).tolist())
