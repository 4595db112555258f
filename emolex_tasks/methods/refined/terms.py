"""The terms that a `refined` build keeps a weight for, and where each occurs."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from emolex_tasks.common import threads
from emolex_tasks.corpus.counts import tally
from emolex_tasks.methods.inputs import Inputs
from emolex_tasks.methods.refined.parameters import Parameters
from emolex_tasks.text import terms as forms
from emolex_tasks.text.pairs import PairFinder, common_pairs
from emolex_tasks.text.tokens import Kind, Tokens


@dataclass(frozen=True)
class Terms:
    """The rows of the table: whole terms, then the parts that words share, then pairs."""

    wholes: Tokens  # only its vocabulary and kinds
    parts: list[str]
    pairs: list[str]
    made_of: sparse.csr_array  # (row, row): a whole term is itself and its parts; any other is itself
    posts: sparse.csr_array  # (post, row), for whole terms
    post_pairs: sparse.csr_array  # (post, row), for pairs
    sentences: sparse.csr_array  # (labelled sentence, row)

    @cached_property
    def names(self) -> list[str]:
        return self.wholes.vocabulary + self.parts + self.pairs

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def is_whole(self) -> np.ndarray:
        return np.arange(len(self.names)) < len(self.wholes.vocabulary)

    @cached_property
    def is_pair(self) -> np.ndarray:
        return np.arange(len(self.names)) >= len(self.names) - len(self.pairs)

    @cached_property
    def is_emoticon(self) -> np.ndarray:
        return np.pad(self.wholes.kinds == Kind.EMOTICON, (0, len(self.parts) + len(self.pairs)))


def gather_terms(inputs: Inputs, posts: Tokens, sentences: Tokens, listed: list[str], p: Parameters) -> Terms:
    """`listed` tokens are terms whether or not a post has them."""
    pack = inputs.pack
    # The posts' vocabulary comes first, so that their many ids stay as they are.
    known = Tokens.listing(posts.vocabulary, posts.kinds)
    tokens = Tokens.concatenate([known, sentences, Tokens.listing(listed, inputs.tokenizer.kinds(listed))])
    posts = Tokens(tokens.vocabulary, tokens.kinds, posts.ids, posts.offsets)
    post_slots = posts.per_block(partial(forms.occurrences, pack=pack))
    sentence_slots = forms.occurrences(tokens, pack)  # the only rows that `tokens` has
    support = tally(threads.joined([block.indices for block in post_slots]), sentence_slots.shape[1])
    is_kept = support >= p.min_term_posts
    is_kept[sentence_slots.indices] = True
    is_kept[::2] |= tokens.among(set(listed))
    is_kept[1::2] |= tokens.among(set(inputs.cues)) & (tokens.kinds == Kind.WORD)
    slots = np.flatnonzero(is_kept)
    wholes = forms.slot_terms(tokens.vocabulary, slots)
    parts, made_of = forms.shared_parts(wholes if p.uses("ngrams") else [""] * len(wholes), pack)
    pairs = common_pairs(sentences, pack, p.min_pair_sentences) if p.uses("pairs") else []
    rows = len(wholes) + len(parts) + len(pairs)

    def kept(by_slot: sparse.csr_array) -> sparse.csr_array:
        # Scaled before rare terms are dropped, as a text is when it is scored.
        weights = by_slot.data * np.repeat(forms.length_scale(by_slot), np.diff(by_slot.indptr))
        scaled = sparse.csr_array((weights, by_slot.indices, by_slot.indptr), shape=by_slot.shape)
        return _widened(scaled[:, slots], 0, rows)

    find_pairs = PairFinder(pairs, pack)
    in_posts, in_sentences = (_widened(find_pairs(x), rows - len(pairs), rows) for x in (posts, sentences))
    made_of = _widened(made_of, len(wholes), rows)
    made_of.resize((rows, rows))
    return Terms(
        Tokens.listing(wholes, tokens.kinds[slots >> 1]),
        parts,
        pairs,
        made_of + sparse.eye_array(rows, dtype=np.float32, format="csr"),
        sparse.vstack(threads.each(kept, post_slots), format="csr"),
        in_posts,
        sparse.csr_array(kept(sentence_slots) + in_sentences * forms.length_scale(sentence_slots)[:, None]),
    )


def _widened(matrix: sparse.csr_array, first_column: int, columns: int) -> sparse.csr_array:
    cells = (matrix.data, matrix.indices + first_column, matrix.indptr)
    return sparse.csr_array(cells, shape=(matrix.shape[0], columns))
