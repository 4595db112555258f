"""Finds a language's constructions, such as "couldn't be happier", by the patterns in its `constructions.toml`.

A pattern is a row of slots, parted by spaces. A slot lists its choices with `|`; a choice is a token, or a set
such as `<negator>`. After a slot, `?` makes it optional and `*` lets it fill up to four tokens. A sign before
it says what happens to its tokens: `-` silences them, `¬` negates them, and `+` ends a negation before them.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

import numpy as np

from emolex_tasks.config.emotions import load_scheme
from emolex_tasks.text.packs import Pack, load_pack
from emolex_tasks.text.tokens import Kind, Tokens, look_up, numbering

# The roles that a token can have, as bits.
NEGATED, SILENT, AFFIRMED, ASIDE = 1, 2, 4, 8
DENIED = NEGATED | SILENT  # either way, the token does not mean what it says

_SIGNS = {"": 0, "¬": NEGATED, "-": SILENT, "+": AFFIRMED}
_REPEATS = {"": (1, 1), "?": (0, 1), "*": (0, 4)}
_SLOT = re.compile(r"([-+¬]?)(.+?)([?*]?)")
_SET = re.compile(r"(.*)<(\w+)>(.*)")  # text around it is joined to each of its words, as in `不<negative>`
# A token that no pattern lists has one of these codes: for its kind, for the boundary between two texts, for
# having been silenced, or for being a negative or positive word in the lexicon.
_UNLISTED = [*(f"<{kind.name}>" for kind in Kind), "<BOUNDARY>", "<SILENCED>", "<NEGATIVE>", "<POSITIVE>"]
_BOUNDARY, _SILENCED, _NEGATIVE, _POSITIVE = range(len(Kind), len(_UNLISTED))

Feelings = tuple[frozenset[str], frozenset[str]]  # a lexicon's clearly negative and clearly positive words
NO_FEELINGS: Feelings = frozenset(), frozenset()


@dataclass(frozen=True)
class Slot:
    choices: int  # a row of `Constructions._accepts`
    role: int
    fewest: int
    most: int


class Constructions:
    """Patterns apply in the order of their file, and none matches a token that an earlier one silenced."""

    def __init__(self, pack: Pack) -> None:
        path = pack.folder / "constructions.toml"
        values = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
        self.topics: list[list[str]] = values.get("topics", [])
        self.sets = _word_sets(pack, {name: set(x.split()) for name, x in values.get("sets", {}).items()})
        rows = numbering()
        self._patterns = [
            [
                Slot(rows[choices], _SIGNS[sign], *_REPEATS[repeats])
                for sign, choices, repeats in (_SLOT.fullmatch(x).groups() for x in pattern.split())  # type: ignore[union-attr]
            ]
            for patterns in values.get("patterns", {}).values()
            for pattern in patterns
        ]
        self._negative = rows["<negative>"]
        listed = list(map(self._tokens_of, rows))
        self._codes = dict(
            numbering(
                [
                    *_UNLISTED,
                    *sorted(self.sets["expletive"].union(self.sets["booster"], *listed) - set(_UNLISTED)),
                ]
            )
        )
        is_word = np.fromiter(map(str.isalpha, self._codes), bool) & ~self._mask(
            pack.negators | pack.adversatives
        )
        is_word[[_NEGATIVE, _POSITIVE]] = True
        self._accepts = np.array([self._mask(x) | (is_word & ("<WORD>" in x)) for x in listed])

    def _tokens_of(self, choices: str) -> set[str]:
        tokens: set[str] = set()
        for choice in choices.split("|"):
            found = _SET.fullmatch(choice)
            tokens |= {found[1] + word + found[3] for word in self.sets[found[2]]} if found else {choice}
        return tokens

    def _mask(self, tokens: set[str] | frozenset[str]) -> np.ndarray:
        codes = look_up(tokens, self._codes)
        return np.bincount(codes[codes >= 0], minlength=len(self._codes)) > 0

    def __call__(self, tokens: Tokens, feelings: Feelings = NO_FEELINGS) -> np.ndarray:
        """Each token's roles. `feelings` add to the pack's own negative and positive words."""
        unlisted = tokens.kinds.copy()
        for code, words in zip((_NEGATIVE, _POSITIVE), feelings, strict=True):
            unlisted[tokens.among(words) & (tokens.kinds == Kind.WORD)] = code
        entry_codes = tokens.renumbering(self._codes)
        entry_codes = np.where(entry_codes < 0, unlisted, entry_codes).astype(np.uint16)
        is_token = np.ones(len(tokens.ids) + len(tokens.offsets), bool)
        is_token[tokens.offsets + np.arange(len(tokens.offsets))] = False
        codes, roles = np.full(len(is_token), _BOUNDARY, np.uint16), np.zeros(len(is_token), np.int8)
        codes[is_token] = entry_codes.take(tokens.ids)

        # Each pattern is looked for around its rarest slot, so most tokens are never visited.
        counts = np.bincount(codes, minlength=len(self._codes))
        present = np.flatnonzero(counts)
        fits = (self._accepts[:, present] @ counts[present]).tolist()
        anchored = []
        for pattern in self._patterns:
            count, anchor = min((fits[slot.choices], i) for i, slot in enumerate(pattern) if slot.fewest)
            if count:
                anchored.append((pattern, anchor))
        is_anchor = self._accepts[[pattern[anchor].choices for pattern, anchor in anchored]].any(axis=0)
        places = np.flatnonzero(is_anchor.take(codes))
        place_codes = codes[places].astype(np.intp)
        for pattern, anchor in anchored:
            starts = places[self._accepts[pattern[anchor].choices].take(place_codes)]
            self._apply(pattern, self._matches(pattern, anchor, starts, codes), codes, roles)
        return roles[is_token]

    def _matches(self, pattern: list[Slot], anchor: int, starts: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """A row for each match: the position at which each slot starts, then the position after the last."""
        bounds = np.repeat(starts[:, None], len(pattern) + 1, axis=1)
        steps = [(i, i, i + 1) for i in range(anchor, len(pattern))] + [(i, i + 1, i) for i in range(anchor)][
            ::-1
        ]
        for i, known, wanted in steps:
            if not len(bounds):
                break
            slot, step = pattern[i], wanted - known
            rows, ends, found = np.arange(len(bounds)), bounds[:, known], []
            for length in range(slot.most + 1):
                if length:
                    fits = self._accepts[slot.choices].take(codes.take(ends - (step < 0), mode="clip"))
                    rows, ends = rows[fits], ends[fits] + step
                if length >= slot.fewest:
                    found.append((rows, ends))
            rows, ends = map(np.concatenate, zip(*found, strict=True))
            bounds = bounds[rows]
            bounds[:, wanted] = ends
        return bounds

    def _apply(self, pattern: list[Slot], bounds: np.ndarray, codes: np.ndarray, roles: np.ndarray) -> None:
        for i, slot in enumerate(pattern if len(bounds) else ()):
            if slot.role:
                places = bounds[:, i, None] + np.arange(slot.most)
                places = places[places < bounds[:, i + 1, None]]
                roles[places] |= slot.role
                # However it is written, "not angry" shows neither anger nor another emotion.
                if slot.role == NEGATED:
                    roles[places[self._accepts[self._negative].take(codes[places])]] |= SILENT
                elif slot.role == SILENT:
                    codes[places] = _SILENCED


def _word_sets(pack: Pack, own: dict[str, set[str]]) -> dict[str, set[str]]:
    """The sets that every language has, joined with those of its file."""
    scheme, feelings = load_scheme(pack.emotions), {-1: set[str](), 0: set[str](), 1: set[str]()}
    for emotion in scheme.emotions:
        feelings[emotion.polarity].update(pack.seeds.get(emotion.name, ()), pack.cues.get(emotion.name, ()))
    stressing = own.get("expletive", set()) | own.get("booster", set())  # as in "not terribly happy"
    ending = {"<BOUNDARY>", "<PUNCTUATION>", "<EMOTICON>", *",.!?:"}
    shared = {
        "word": {"<WORD>"},
        "hashtag": {"<HASHTAG>"},
        "start": {"<BOUNDARY>"},
        "edge": ending,
        "question": {"?"},
        "negator": set(pack.negators),
        "negative": feelings[-1] - pack.associated - stressing | {"<NEGATIVE>"},
        "positive": feelings[1] - pack.associated | {"<POSITIVE>"},
        "expletive": set(),
        "booster": set(),
        "dampener": set(),
    }
    return {name: shared.get(name, set()) | own.get(name, set()) for name in shared | own}


@cache
def load_constructions(lang: str) -> Constructions:
    return Constructions(load_pack(lang))
