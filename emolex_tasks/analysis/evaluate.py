"""Measuring a finished lexicon, ours or anyone's, outside a build."""

from pathlib import Path
from typing import Any

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import find_scheme
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.evaluation import measure
from emolex_tasks.evaluation.labelled import read_labelled
from emolex_tasks.evaluation.references import Reference, read_reference
from emolex_tasks.lexicon.entries import distributions_of
from emolex_tasks.lexicon.scorer import Scorer
from emolex_tasks.releases.choosing import choose_lexicon
from emolex_tasks.resources import check_language
from emolex_tasks.text.tokenizer import Tokenizer


def evaluate_lexicon(
    workspace: Workspace,
    name: str | None,
    labels: Path | None,
    reference: Path | None,
    lang: str | None = None,
    emotions: str | None = None,
) -> dict[str, Any]:
    """A lexicon that is a single file is scored by the paper's vote."""
    if name and Path(name).is_file():
        tokenizer = Tokenizer(check_language(lang or "zh"))
        scheme = find_scheme(emotions or tokenizer.pack.emotions, workspace.home)
        words, which = read_reference(Path(name), scheme, tokenizer), f"{name} (by voting)"
        scorer = Scorer.voting(tokenizer, scheme, words.words, words.distributions)
    else:
        lexicon, which = choose_lexicon(workspace, name, lang)
        scorer = lexicon.scorer
        if emotions and find_scheme(emotions, workspace.home).names != lexicon.emotions:
            raise UserError(
                f"{which} has its own emotions; --emotions is for a lexicon that is a single file"
            )
        words = Reference(list(lexicon), distributions_of(lexicon.table, scorer.scheme))
    result: dict[str, Any] = {"lexicon": which, "entries": len(words.words)}
    if labels:
        labelled = read_labelled(labels, scorer.lang, scorer.scheme)
        sentences = measure.EvaluationSet.of(labelled, scorer)
        if not sentences.is_emotional.any():
            raise UserError(f"{labels} has no sentence with an emotion of {scorer.scheme.name}")
        result |= {
            "sentences": measure.on_sentences(scorer, sentences),
            "ignored_labels": labelled.ignored(sentences.scheme),
        }
    if reference:
        theirs = read_reference(reference, scorer.scheme, scorer.tokenizer)
        result["reference"] = measure.against_reference(words, theirs, scorer.scheme)
    return result
