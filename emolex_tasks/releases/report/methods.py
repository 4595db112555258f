"""The paragraph for a paper's methods section. It names everything that shaped a lexicon."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from emolex_tasks.common.plurals import counted
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.manifest import ReleaseManifest
from emolex_tasks.text.packs import load_pack

METHODS_FILE = "methods.txt"
SONG, FRAISSE = "Song et al. (2015)", "Fraisse and Paroubek (2014)"
REFERENCES = {
    SONG: "Song, Feng, Gao, Wang, Chen and Zhang (2015). Build Emotion Lexicon from Microblogs by Combining "
    "Effects of Seed Words and Emoticons in a Heterogeneous Graph. ACM Hypertext.",
    FRAISSE: "Fraisse and Paroubek (2014). Twitter as a Comparable Corpus to build Multilingual Affective "
    "Lexicons. LREC workshop on comparable corpora.",
}
_BASELINES = {
    "pmi-emoticons": "their pointwise mutual information with emoticons",
    "pmi-seeds": "their pointwise mutual information with seed words",
    "depechemood": "the DepecheMood method",
}
_EMOTICONS = {"zh": "counted in the labelled set of NLPCC 2014"}
_EMOJI = "taken from public labelled sets, EmoTag1200 (Shoeb and de Melo 2020) and a model-written list"
_POSTS_ONLY = re.compile(
    r"[\w ]*posts:", re.IGNORECASE
)  # how a starter's manifest names a set with no labels


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]
    data: list[str]  # behind the starter, each with its terms
    reminder: str  # of what only the user can cite

    def __str__(self) -> str:
        lists = {"References": self.references, "Data behind the starter": self.data}
        parts = ["\n- ".join([title, *items]) for title, items in lists.items() if items]
        return "\n\n".join([self.paragraph, *parts, self.reminder]) + "\n"


def methods_text(lexicon: Lexicon) -> str:
    """The paragraph and its references, as plain text."""
    return str(methods_of(lexicon.manifest))


def methods_of(values: dict[str, Any]) -> Methods:
    """From the manifest of a release or a starter."""
    manifest = ReleaseManifest.model_validate(values)
    if is_starter := manifest.version.startswith("starter"):
        sources, name = values, load_pack(manifest.lang).name
        sentences = [
            f"We used the {name} starter lexicon of emolex {manifest.emolex} ({manifest.version}), which has "
            f"{counted(manifest.entries, 'entry', 'entries')}.",
            *_starter_sources("It", sources),
            *_outcome(manifest),
        ]
    else:
        sources = manifest.inputs.starter_sources
        steps = (_corpus, _starter, _learning, _method, _word_lists, _users_part, _outcome, _quality)
        sentences = [sentence for step in steps for sentence in step(manifest)]
    paragraph = " ".join(sentences)
    references = [full for short, full in REFERENCES.items() if short in paragraph]
    files = [] if is_starter else [file.name for each in manifest.inputs.files.values() for file in each]
    given = f" and of the files that you gave: {_listed(dict.fromkeys(files))}" if files else ""
    return Methods(
        paragraph,
        [f"emolex {manifest.emolex} [software]. The emolex maintainers.", *references],
        _data_sources(sources),
        f"Also cite the source of your posts{given}.",
    )


def own_posts(manifest: ReleaseManifest) -> int | None:
    """None for a date window of an earlier emolex, which also counted posts outside the window."""
    is_window = manifest.settings.get("date_from") or manifest.settings.get("date_to")
    return None if is_window and manifest.inputs.timezone is None else manifest.funnel.posts


def _corpus(manifest: ReleaseManifest) -> Iterator[str]:
    pack, posts = load_pack(manifest.lang), own_posts(manifest)
    yield (
        f"We built an emotion lexicon of {counted(manifest.entries, 'entry', 'entries')} with emolex "
        f"{manifest.emolex} (release {manifest.version}) from {'' if posts is None else f'{posts:,} '}"
        f"{pack.name} microblog posts{_period(manifest)}."
    )
    cleaning = (
        "retweets and posts with no seed hashtag were dropped"
        if manifest.method == "soa"
        else "reposts were split by author and the texts were filtered"
    )
    # Word learning reads every distinct text, and the funnel counts only those with a signal.
    texts = manifest.learning.posts if manifest.learning else manifest.funnel.used
    yield f"After {cleaning}, {counted(texts, 'text')} remained."
    if not pack.spaced and manifest.method != "soa":
        yield "Words were segmented with jieba's algorithm and dictionary."


def _period(manifest: ReleaseManifest) -> str:
    inputs, settings = manifest.inputs, manifest.settings
    window = [
        f"{word} {settings[key]}"
        for word, key in (("from", "date_from"), ("up to", "date_to"))
        if settings[key]
    ]
    which = " written" if window else ", the dated ones written"
    if inputs.first_day:
        return f"{which} from {inputs.first_day} to {inputs.last_day} (time zone {inputs.timezone})"
    if window:  # an earlier emolex recorded no zone
        return f"{which} {' '.join(window)} (local days)"
    if inputs.first_post and inputs.last_post:
        return f"{which} from {inputs.first_post.date()} to {inputs.last_post.date()} (UTC)"
    return ""


def _refined(manifest: ReleaseManifest) -> Iterator[str]:
    without = manifest.settings.get("without", [])
    parts = {"walk": f"the multi-label random walk of {SONG}", "": "log-odds", "regression": "a regression"}
    measures = _listed(text for name, text in parts.items() if name not in without)
    if not manifest.learning:  # no starter, or an earlier emolex
        yield (
            f"Posts were labelled by their emoticons and listed words, and each term was weighted by {measures} "
            "on those labels, with negated words as terms of their own."
        )
    else:
        yield "The emotions of emoticons were adjusted to their use in our posts."
        if manifest.inputs.labelled_sentences:
            yield f"The weights were then fitted to labelled sentences, with {measures} on our posts as features."
    if without:
        yield f"These parts of the method were switched off: {_listed(without)}."


def _method(manifest: ReleaseManifest) -> Iterator[str]:
    method, walk = manifest.method, manifest.walk
    if method == "refined":
        yield from _refined(manifest)
    elif method == "soa":
        shipped = f"English and {load_pack(manifest.lang).name}" if walk.get("native_seeds") else "English"
        seeds = "our own seed hashtags" if manifest.inputs.files.get("seeds") else f"{shipped} seed hashtags"
        yield f"Hashtags were assigned to emotions by their strength of association with {seeds}, after {FRAISSE}."
        if not manifest.inputs.files.get("seeds"):
            yield "The seed hashtags that the paper does not print were written by a language model."
    elif method.startswith("mlrw"):
        sources = {"mlrw-emoticons": "emoticons", "mlrw-seeds": "seed words"}.get(
            method, "emoticons and seed words"
        )
        weights = (
            f", with b1 = {walk['b1']:g}, b2 = {walk['b2']:g} and τ = {walk['tau']:g}" if "b1" in walk else ""
        )
        tuned = ", chosen on our labelled sentences" if manifest.settings.get("tune") else ""
        yield (
            f"Emotions were spread from {sources} to other words by the multi-label random walk of "
            f"{SONG}{weights}{tuned}."
        )
    else:
        yield f"Words were weighted by {_BASELINES.get(method, method)}, a baseline of {SONG}."


def _word_lists(manifest: ReleaseManifest) -> Iterator[str]:
    """The lists that ship with emolex."""
    if manifest.method == "soa":
        return
    lists, used = manifest.inputs.word_lists, []
    origin = f"of {SONG}" if manifest.lang == "zh" else "written by a language model"
    if not manifest.method.endswith("-emoticons") and (
        lists.shipped_seeds if lists else not manifest.inputs.files.get("seeds")
    ):
        used.append(f"{counted(lists.shipped_seeds, 'seed word') if lists else 'the seed words'} {origin}")
    if manifest.method == "refined" and (lists.cues if lists else "cues" not in manifest.settings["without"]):
        used.append(
            f"{counted(lists.cues, 'cue word') if lists else 'cue words'} written by a language model"
        )
    if not manifest.method.endswith("-seeds"):
        used.append(f"the emotions of emoticons, {_EMOTICONS.get(manifest.lang, _EMOJI)}")
    used.append("model-written lists of negations and other function words")
    yield f"From emolex came {'; '.join(used[:-1])}{'; and ' if used[1:] else ''}{used[-1]}."


def _starter(manifest: ReleaseManifest) -> Iterator[str]:
    if manifest.inputs.starter:
        yield f"The weights started from those of emolex's starter lexicon ({manifest.inputs.starter})."
        yield from _starter_sources("The starter", manifest.inputs.starter_sources)


def _starter_sources(subject: str, sources: dict[str, Any]) -> Iterator[str]:
    labelled = [name for name in sources.get("sets") or [] if not _POSTS_ONLY.match(name)]
    which = f": {'; '.join(labelled)}" if labelled else ""
    yield f"{subject} was trained on public posts, on model-written word lists and on public labelled sets{which}."
    if teacher := sources.get("teacher"):
        yield f"It also learned from the labels that the model {teacher['name']} gave to posts."


def _data_sources(sources: dict[str, Any]) -> list[str]:
    terms = dict(sources.get("sets") or {})
    if teacher := sources.get("teacher"):
        terms[f"{teacher['name']}: {teacher['citation']}"] = teacher["terms"]
    return [f"{name.rstrip('.')}. Terms: {text.rstrip('.')}." for name, text in terms.items()]


def _learning(manifest: ReleaseManifest) -> Iterator[str]:
    if not (learning := manifest.learning):
        return
    if found := learning.recovery:
        yield (
            "A regression on each word's neighbours and on the emotions of its posts, trained on the starter's "
            f"words, added {counted(learning.new, 'emotion word')} and changed the emotion of {learning.changed:,}. "
            f"When each of {found.words:,} known words was hidden from it, it recovered the polarity of "
            f"{found.polarity:.0%} and the emotion of {found.emotion:.0%}."
        )
    elif learning.new:
        yield f"Our posts added {counted(learning.new, 'word')}."
    else:
        yield "Our posts were too few to learn new words from."


def _users_part(manifest: ReleaseManifest) -> Iterator[str]:
    inputs, lists = manifest.inputs, manifest.inputs.word_lists

    def named(setting: str) -> str:
        names = [file.name for file in inputs.files.get(setting, [])]
        return f" ({', '.join(dict.fromkeys(names))})" if names else ""

    given = []
    if (lists and lists.own_seeds) or named("seeds"):
        count = counted(lists.own_seeds, "seed word") if lists and lists.own_seeds else "seed words"
        given.append(f"{count} of our own{named('seeds')}")
    if inputs.labelled_sentences:
        given.append(f"{counted(inputs.labelled_sentences, 'labelled sentence')}{named('labels')}")
    others = {
        "prior": "a lexicon to learn from",
        "word_lists": "lists of candidate words",
        "dictionary": "a list of words to keep whole",
    }
    given += [text + named(setting) for setting, text in others.items() if named(setting)]
    if given:
        yield f"We supplied {_listed(given)}."
    if lists and (lists.pins or lists.bans):
        done = [f"fixed the emotion of {counted(lists.pins, 'word')}"] * bool(lists.pins)
        done += [f"removed {counted(lists.bans, 'word')}"] * bool(lists.bans)
        yield f"Finally we {_listed(done)}{named('overrides')}."
    elif named("overrides") and not lists:
        yield f"Finally we fixed the emotion of some words, or removed them{named('overrides')}."


def _outcome(manifest: ReleaseManifest) -> Iterator[str]:
    yield f"Each entry has a probability for {_listed(manifest.emotions)}."


def _quality(manifest: ReleaseManifest) -> Iterator[str]:
    """A figure measured on the training posts has no place in a paper."""
    if (on := manifest.metrics.get("sentences")) and manifest.evaluation != "training_posts":
        labelled = (
            ", labelled by their own emoticons and seeds and not by people"
            if is_self_labelled(manifest)
            else ""
        )
        low, high = on["macro_f1_interval"]
        yield (
            f"On {counted(on['sentences'], 'emotional text')} from {manifest.metrics['measured_on']}{labelled}, "
            f"macro-F1 was {on['macro_f1']:.3f} (95% bootstrap interval {low:.3f} to {high:.3f})."
        )


def is_self_labelled(manifest: ReleaseManifest) -> bool:
    """Whether it was measured on posts, and not on labelled sentences."""
    if manifest.evaluation:
        return manifest.evaluation.endswith("_posts")
    return not manifest.inputs.files.get("test") and manifest.metrics["measured_on"] != "held-out labels"


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
