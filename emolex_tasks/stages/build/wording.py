"""The sentences in which the command, the task logs and a manifest tell a build's results."""

from typing import Any

from emolex_tasks.evaluation import measure
from emolex_tasks.stages.build import results
from emolex_tasks.stages.cache import StageResult
from emolex_tasks.stages.ingest.segment import Filtered, Segmented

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
        case results.Fitted():
            overridden = f"; {result.pins} pinned, {result.bans} banned" if result.pins or result.bans else ""
            return [f"Out: {result.entries:,} entries and {result.terms:,} term weights{overridden}."]
        case results.Evaluated():
            return _evaluated(result)
        case results.Published():
            size = f"Release {result.version} has {result.entries:,} entries: {result.path}"
            return [size, *result.notes, _OUTCOMES[result.status].format_map(dict(result))]
    return []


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


def notes(unreached: list[str], is_cut_short: bool, ignored_labels: dict[str, int], scheme: str) -> list[str]:
    listed = ", ".join(f"{label} ({count:,})" for label, count in sorted(ignored_labels.items())[:10])
    sentences = {
        f"No seed or emoticon in these posts reaches {', '.join(unreached)}, so they add nothing to it.": unreached,
        "The walk did not converge; raise max_rounds or eps.": is_cut_short,
        f"Labels that are no emotion of {scheme} were left out: {listed}.": ignored_labels,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
