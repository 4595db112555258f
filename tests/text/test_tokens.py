from itertools import pairwise
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.common import threads
from emolex_tasks.text import hashing, slang, terms
from emolex_tasks.text.merges import Merger
from emolex_tasks.text.packs import load_pack
from emolex_tasks.text.pairs import PairFinder, common_pairs
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Tokens, encode, numbering, offsets_of
from tests.support.building import TOPICS

pack = load_pack("zh")
rows = st.lists(st.lists(st.sampled_from("abcd"), max_size=7), max_size=6)


def tokens_of(lists):
    numbers = numbering()
    ids = encode([token for row in lists for token in row], numbers)
    return Tokens(
        list(numbers), np.zeros(len(numbers), np.int8), ids, offsets_of(np.array(list(map(len, lists)), int))
    )


@given(rows, rows)
def test_operations_agree_with_lists(first, second):
    tokens = Tokens.concatenate([tokens_of(first), tokens_of(second)])
    lists = first + second
    assert tokens.to_lists() == tokens.compact().to_lists() == lists
    assert tokens.take(np.arange(len(lists))[::-2]).to_lists() == lists[::-2]
    assert tokens.only(~tokens.among({"a"})).to_lists() == [[t for t in row if t != "a"] for row in lists]
    assert tokens.rows_with(tokens.among({"a"})).tolist() == ["a" in row for row in lists]
    pieces, parents = tokens.split_at(tokens.among({"a"}))
    expected = [(i, list(piece)) for i, row in enumerate(lists) for piece in "".join(row).split("a")]
    assert list(zip(parents.tolist(), pieces.to_lists(), strict=True)) == expected


@given(rows)
def test_keys_are_equal_exactly_for_equal_rows(lists):
    keys = hashing.row_keys(tokens_of(lists)).tolist()
    assert keys[::-1] == hashing.row_keys(tokens_of(lists[::-1])).tolist()
    assert len(set(keys)) == len(set(map(tuple, lists)))


@given(rows)
def test_merging_keeps_the_text_and_leaves_no_listed_pair(lists):
    merges = [("a", "a"), ("a", "b"), ("ab", "c")]
    merged = Merger(merges)(tokens_of(lists)).to_lists()
    assert list(map("".join, merged)) == list(map("".join, lists))
    assert not any(pair in merges for row in merged for pair in pairwise(row))


@given(rows)
def test_terms_and_pairs_count_once_per_row(lists):
    tokens = tokens_of(lists)
    slots = terms.occurrences(tokens, pack).toarray()[:, ::2]
    assert slots.tolist() == [[word in row for word in tokens.vocabulary] for row in lists]
    names = common_pairs(tokens, pack, 1)
    found = [{names[i] for i in np.flatnonzero(row)} for row in PairFinder(names, pack)(tokens).toarray()]
    assert found == [{f"{a} + {b}" for a, b in pairwise(row)} for row in lists]


def test_slang_is_found_but_a_fragment_of_a_fixed_phrase_is_not():
    filler = [[a, b] for a in TOPICS for b in TOPICS] * 20
    free = [[a, "集", "美", b] for a, b in pairwise(TOPICS)]
    bound = [[a, "皮", "卡", "丘比特们"] for a in TOPICS]
    assert slang.discover(tokens_of(filler + free + bound), pack, frozenset()) == [("集", "美")]
    assert slang.discover(tokens_of(filler + free), pack, frozenset({"美"})) == []


def test_a_seed_that_the_segmenter_cuts_is_put_together():
    tokenizer = Tokenizer("zh")
    assert len(tokenizer(["蚌埠住了"]).ids) > 1
    merger = Merger(slang.merges_for(["蚌埠住了"], tokenizer))
    assert merger(tokenizer(["我蚌埠住了"])).to_lists() == [["我", "蚌埠住了"]]


@given(rows)
def test_blocks_change_no_result(lists):
    def results():
        tokens = tokens_of(lists)
        picked = tokens.only(tokens.among({"a", "b"})).take(np.arange(len(lists))[::-1])
        keys = (hashing.row_keys(tokens), *hashing.shingle_keys(tokens, 2))
        return (
            picked.to_lists(),
            Merger([("a", "b"), ("ab", "a")])(tokens).compact().to_lists(),
            tokens.rows_with(tokens.among({"a"})).tolist(),
            [each.tolist() for each in keys],
        )

    whole = results()
    with patch("emolex_tasks.text.tokens.BLOCK_ROWS", 2), threads.allowing(3):
        assert results() == whole


@given(st.lists(st.text(max_size=2), unique=True), st.lists(st.text(max_size=2)))
def test_an_index_finds_what_a_list_does(strings, others):
    asked = others + strings[::-1]
    expected = [strings.index(string) if string in strings else -1 for string in asked]
    assert hashing.Index(strings)(asked).tolist() == expected


def test_parts_are_the_character_ngrams_of_words():
    parts, owners = terms.parts_of(["开心", "abc", "¬好", "[泪]"], pack)
    assert sorted(zip(owners.tolist(), parts, strict=True)) == [
        (0, "*开*"),
        (0, "*开心*"),
        (0, "*心*"),
        (2, "¬*好*"),
    ]
    parts, owners = terms.parts_of(["sad", "#joy", "a"], load_pack("en"))
    assert sorted(zip(owners.tolist(), parts, strict=True)) == [(0, "*_sad*"), (0, "*sad_*"), (1, "joy")]
