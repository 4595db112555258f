"""The sentences in which the command, the task logs and a manifest tell a build's results."""

from typing import Any

from emolex_tasks.evaluation import measure
from emolex_tasks.methods.base import LabelCheck, Recovery
from emolex_tasks.stages.build import results
from emolex_tasks.stages.build.inputs import BuildInputs
from emolex_tasks.stages.cache import StageResult
from emolex_tasks.stages.ingest.segment import Filtered, Segmented

LISTED_WORDS = 12
_MEASURED_ON = {
    "held_out_labels": "held-out labels",
    "held_out_posts": "held-out posts",
    "training_posts": "its own posts (too few to hold any out)",
    "none": "nothing (this method holds no posts out; give it --test)",
}
_OUTCOMES = {
    "current": "It is the current release.",
    "held": "It was not made current: {reason}. To use it anyway: emolex rollback --lang {lang} --to {version}",
    "rejected": "It was not made current: {reason}.",
    "waiting": "It is waiting for approval.",
    "window": "It covers a date window, so the current release is left alone.",
    "unchanged": "It was built before and then rolled back from, so the current release is left alone.",
}


def describe(result: StageResult) -> list[str]:
    match result:
        case Segmented(slices=0) | Filtered(slices=0):
            return ["No new posts to work on."]
        case Segmented():
            return [f"Cut {result.posts:,} posts into {result.pieces:,} pieces and {result.tokens:,} tokens."]
        case Filtered():
            return [
                f"Of {result.pieces:,} pieces, marked {result.is_empty:,} as empty, "
                f"{result.has_negation:,} as negated and {result.has_adversative:,} as adversative."
            ]
        case results.NotNeeded():
            return [f"This build of {result.method} does not need this step."]
        case results.Aggregated(funnel=funnel):
            return [
                f"In: {funnel.posts:,} posts, in {funnel.pieces:,} pieces.",
                *[f"Dropped: {reasons(funnel.dropped)}."] * bool(funnel.dropped),
                *["Hardly any has an English seed, so the language's own hashtags are seeds too."]
                * result.native_seeds,
                f"Out: {funnel.used:,} pieces, and {result.candidates:,} candidate words.",
            ]
        case results.PairsCounted():
            return [f"Counted {result.pairs:,} word pairs."]
        case results.EmoticonsInferred():
            return [
                f"{result.emoticons:,} emoticons have a distribution, {result.unlabelled:,} from the corpus alone."
            ]
        case results.Walked() if result.changes:
            outcome = "converged" if result.converged else "did not converge, and was stopped"
            return [
                f"The walk (b1 {result.b1}, b2 {result.b2}) {outcome} after {len(result.changes)} rounds."
            ]
        case results.WordsLearned(recovery=None):
            return [
                f"These {result.posts:,} distinct texts are too few to teach new words: "
                f"only {result.known_words} of the starter's emotion words are common enough in them to learn from."
            ]
        case results.WordsLearned(recovery=Recovery() as recovery):
            return [
                f"Read {result.posts:,} distinct texts. Of {recovery.words:,} known emotion words, "
                f"each hidden in turn, {recovery.polarity:.0%} came back with the right polarity "
                f"and {recovery.emotion:.0%} with the right emotion."
            ]
        case results.Fitted():
            overridden = f"; {result.pins} pinned, {result.bans} banned" if result.pins or result.bans else ""
            return [
                f"Out: {result.entries:,} entries and {result.terms:,} term weights{overridden}.",
                *_listed("New words", result.new),
                *_listed("Changed words", result.changed),
            ]
        case results.Evaluated():
            return _evaluated(result)
        case results.Published():
            size = f"Release {result.version} has {result.entries:,} entries: {result.path}"
            return [size, *result.notes, _OUTCOMES[result.status].format_map(dict(result))]
    return []


def _listed(title: str, emotions: dict[str, str]) -> list[str]:
    first = ", ".join(f"{word} ({emotion})" for word, emotion in list(emotions.items())[:LISTED_WORDS])
    return (
        [f"{title} ({len(emotions):,}): {first}{', ...' if len(emotions) > LISTED_WORDS else '.'}"]
        if emotions
        else []
    )


def reasons(dropped: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in dropped.items())


def measured_on(result: results.Evaluated) -> str:
    return result.test_name or _MEASURED_ON[result.kind]


def _evaluated(result: results.Evaluated) -> list[str]:
    is_in_sample = result.kind == "training_posts"

    def lines(metrics: dict[str, Any]) -> list[str]:
        return measure.describe(metrics | {"sentences": None} if is_in_sample else metrics)

    caveat = ", which says little about quality; `test` names labelled sentences" * is_in_sample
    others = [f"{name}: {' '.join(lines(each))}" for name, each in result.baselines.items() if lines(each)]
    return [f"Measured on {measured_on(result)}{caveat}.", *lines(result.metrics), *others]


def notes(
    inputs: BuildInputs, unreached: list[str], is_cut_short: bool, check: LabelCheck | None
) -> list[str]:
    listed = ", ".join(f"{label} ({count:,})" for label, count in sorted(inputs.ignored_labels.items())[:10])
    sentences = {
        f"No seed or emoticon in these posts reaches {', '.join(unreached)}, so they add nothing to it.": unreached,
        "The walk did not converge; raise max_rounds or eps.": is_cut_short,
        f"Labels that are no emotion of {inputs.scheme.name} were left out: {listed}.": listed,
        f"{inputs.tested_labels:,} labelled sentences were left out, to be measured on.": inputs.tested_labels,
    }
    return [sentence for sentence, applies in sentences.items() if applies] + (
        [_verdict(check)] if check else []
    )


def _verdict(check: LabelCheck) -> str:
    verdict = (
        "helped" if check.gain_low > 0 else "did harm" if check.gain_high < 0 else "made no clear difference"
    )
    return (
        f"The {check.sentences:,} labels {verdict}: by cross-validation, macro-F1 is {check.before:.3f} without them "
        f"and {check.after:.3f} with them (95% interval of the gain: {check.gain_low:+.3f} to {check.gain_high:+.3f})."
    )
