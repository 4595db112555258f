"""A language's data: `data/packs/<lang>/`. Adding a language means adding such a folder."""

import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from emolex_tasks import resources
from emolex_tasks.config.emotions import load_scheme

SEARCHED_EMOTICONS = 32
_WORD_SETS = (
    "negators",
    "trailing_negators",
    "adversatives",
    "stop_words",
    "words",
    "number_words",
    "filter_words",
)
_MESSENGERS = (
    "telegram tg whatsapp wechat snapchat snap instagram insta ig discord skype kik venmo cashapp id"
)
# The colon after a messenger's name, which an account's name follows.
_CONTACT_LABEL = ":(?:{})".format("|".join(rf"(?<=\b{name}:)" for name in _MESSENGERS.split()))
# What platforms and data sets add to posts in any language with spaces. Matched after folding.
_SPACED_NOISE = (
    r"rt(?<![^\s]rt) @[\w.@-]{1,253} ?:?",
    r"u/(?<![^\s/(]u/)[\w-]{3,20}",  # a Reddit user
    rf"{_CONTACT_LABEL} ?[a-z][\w.-]{{3,40}}",
    r"pic\.(?:twitter|x)\.com/\w+",
    r"\[(?:name|religion|url|user|deleted|removed)\]",
    r"\|lbr\|",
)
_SPACED_REACHING = (r"rt(?<![^\s]rt)(?!\S)", _CONTACT_LABEL)
_APOSTROPHES = dict.fromkeys("’‘ʼ´`", "'")


@dataclass(frozen=True)
class Pack:
    lang: str
    name: str
    emotions: str  # the default scheme
    spaced: bool  # whether spaces part the words; if not, jieba does
    negators: frozenset[str]
    adversatives: frozenset[str]
    stop_words: frozenset[str]
    negation_scope: int  # how many words after a negator it reaches
    ngrams: tuple[int, ...]  # lengths of the character n-grams that stand in for unseen words
    seeds: dict[str, list[str]]  # a few unmistakable words per emotion, as in the paper
    cues: dict[str, list[str]] = field(default_factory=dict)  # many more, for `refined`
    words: frozenset[str] = frozenset()  # kept whole by the segmenter
    number_words: frozenset[str] = frozenset()  # numbers that are slang
    noise: tuple[str, ...] = ()  # regular expressions for what the platform adds to a post
    # The negators and adversatives for which the paper's filter drops a post, if not all of them.
    filter_words: frozenset[str] = frozenset()
    surnames: str = ""
    never_first: str = ""  # characters that no short entry starts with
    never_last: str = ""
    pos_after: dict[str, str] = field(default_factory=dict)  # by tag, words after which a word is used so
    pos_before: dict[str, str] = field(default_factory=dict)
    opencc: str | None = None
    characters: dict[str, str] = field(default_factory=dict)  # further one-to-one folding
    associated: frozenset[str] = frozenset()  # the cues that only go with a feeling, as "funeral" does
    hashtags: dict[str, list[str]] = field(default_factory=dict)  # per emotion, beside the seeds
    rewrites: tuple[tuple[str, str], ...] = ()  # regular expressions and replacements, as for clitics
    # Regular expressions for the start of noise or a rewrite that spans a space.
    reaching: tuple[str, ...] = ()
    trailing_negators: frozenset[str] = frozenset()  # those that also reach back, as "nicht" does
    trailing_scope: int = 0
    kept_emoticons: int = 32  # how many of the commonest the walk starts from; the paper took 32
    longest_run: int = 2  # of one letter, in a word that is not stretched
    # Where nouns have capitals too: endings that they take and names do not.
    noun_endings: tuple[str, ...] = ()

    @cached_property
    def function_words(self) -> frozenset[str]:
        return self.stop_words | self.negators | self.adversatives

    @cached_property
    def known_words(self) -> frozenset[str]:
        listed = (word for words in (*self.seeds.values(), *self.cues.values()) for word in words)
        return self.function_words.union(listed)

    @cached_property
    def emotion_hashtags(self) -> dict[str, str]:
        """The emotion of each hashtag that works as an emoticon, without its `#`. English ones do anywhere."""
        if not self.spaced:
            return {}
        english = {} if self.lang == "en" else load_pack("en").emotion_hashtags
        own = {word: name for table in (self.seeds, self.hashtags) for name in table for word in table[name]}
        return {word: name for word, name in english.items() if word not in self.known_words} | own

    @property
    def folder(self) -> Path:
        return resources.DATA / "packs" / self.lang

    @property
    def cutting(self) -> list[Any]:
        """All that stored tokens and marks depend on."""
        lists = map(
            sorted, (self.words | self.number_words, self.negators, self.adversatives, self.filter_words)
        )
        spelling = [self.rewrites, self.longest_run, sorted(self.known_words), sorted(self.emotion_hashtags)]
        folding = [self.noise, self.opencc, self.characters]
        return [self.lang, self.spaced, *folding, *lists, *(spelling if self.spaced else ())]


@cache
def load_pack(lang: str) -> Pack:
    values: dict[str, Any] = tomllib.loads((resources.DATA / "packs" / lang / "pack.toml").read_text("utf-8"))
    endings = {name: text.split() for name, text in values.pop("endings", {}).items()}
    for name in _WORD_SETS:
        values[name] = frozenset(values.get(name, "").split())
    for name in ("seeds", "cues", "associated", "hashtags"):
        values[name] = {emotion: _forms(words, endings) for emotion, words in values.get(name, {}).items()}
    for emotion, words in values["associated"].items():
        values["cues"][emotion] = list(dict.fromkeys(values["cues"].get(emotion, []) + words))
    values["associated"] = frozenset().union(*values["associated"].values())
    values["noun_endings"] = values.get("noun_endings", "").split()
    for name in ("ngrams", "noise", "rewrites", "reaching", "noun_endings"):
        values[name] = tuple(values.get(name, ()))
    if values["spaced"]:
        values["noise"] += _SPACED_NOISE
        values["reaching"] += _SPACED_REACHING
        values["characters"] = _APOSTROPHES | values.get("characters", {})
    return Pack(lang=lang, **values)


def _forms(words: str, endings: dict[str, list[str]]) -> list[str]:
    """`content+o` stands for the stem with each ending in the set `o`, where `-` is no ending."""
    parts = (word.partition("+") for word in words.split())
    return [stem + end.strip("-") for stem, _, name in parts for end in (endings[name] if name else [""])]


def search_terms(lang: str) -> list[str]:
    """What a crawler asks for: the commonest emoticons, the seeds, and the English seed hashtags of `soa`."""
    pack = load_pack(lang)
    table = pack.folder / "emoticons.csv"
    emoticons = [line.split(",")[0] for line in table.read_text("utf-8").splitlines()[1:]]
    seeds = [seed for seeds in pack.seeds.values() for seed in seeds]
    if not pack.spaced:
        return [*emoticons[:SEARCHED_EMOTICONS], *seeds]
    emoji = [name for name in emoticons if not name.isascii()]  # no service can search for an ASCII face
    # A seed of each class in turn, so that a small allowance still reaches every class.
    in_turn = zip_longest(*(emotion.seeds for emotion in load_scheme("ucomp").emotions))
    return [*emoji[:SEARCHED_EMOTICONS], *filter(None, chain.from_iterable(in_turn)), *seeds]
