"""A slice after segmenting: one row per piece of a post, kept so that no post is segmented twice."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow import feather

from emolex_tasks.text import chinese
from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens


@dataclass(frozen=True)
class Pieces:
    tokens: Tokens
    tags: dict[str, str]  # part of speech by word; empty for a language with no tagger
    facts: pa.Table  # one row per piece: the `post` (its key), `time` and `is_repost` that it came with

    @classmethod
    def of(cls, posts: pa.Table, tokenizer: Tokenizer) -> Self:
        tokens, parents = tokenizer(posts["text"].to_pylist()).pieces()
        words = (
            []
            if tokenizer.pack.spaced
            else [tokens.vocabulary[i] for i in np.flatnonzero(tokens.kinds == Kind.WORD)]
        )
        facts = posts.select(["key", "time", "is_repost"]).rename_columns({"key": "post"}).take(parents)
        return cls(tokens, dict(zip(words, chinese.tag_words(words), strict=True)), facts)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        tags = {word: tag for part in parts for word, tag in part.tags.items()}
        facts = pa.concat_tables(part.facts for part in parts)
        return cls(Tokens.concatenate([part.tokens for part in parts]), tags, facts)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.tokens.take(rows), self.tags, self.facts.take(rows))

    def save(self, folder: Path, name: str = "pieces") -> None:
        words = self.tokens.vocabulary
        vocabulary = {
            "token": pa.array(words, pa.string()),
            "kind": self.tokens.kinds,
            "pos": pa.array(map(self.tags.get, words), pa.string()),
        }
        feather.write_feather(pa.table(vocabulary), folder / f"{name}-vocabulary.arrow")
        feather.write_feather(
            self.facts.append_column("tokens", as_lists(self.tokens)), folder / f"{name}.arrow"
        )

    @classmethod
    def load(cls, folder: Path, name: str = "pieces") -> Self:
        vocabulary = feather.read_table(folder / f"{name}-vocabulary.arrow", memory_map=False)
        pieces = feather.read_table(folder / f"{name}.arrow", memory_map=False)
        words, lists = vocabulary["token"].to_pylist(), pieces["tokens"].combine_chunks()
        tokens = Tokens(
            words, vocabulary["kind"].to_numpy(), lists.values.to_numpy(), lists.offsets.to_numpy()
        )
        tags = {word: tag for word, tag in zip(words, vocabulary["pos"].to_pylist(), strict=True) if tag}
        return cls(tokens, tags, pieces.drop_columns("tokens"))


def as_lists(tokens: Tokens) -> pa.Array:
    return pa.LargeListArray.from_arrays(tokens.offsets, tokens.ids)
