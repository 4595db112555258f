"""A slice after segmenting: one row per piece of a post, kept so that no post is segmented twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from emolex_tasks.text.tokenizer import Tokenizer
from emolex_tasks.text.tokens import Kind, Tokens


@dataclass(frozen=True)
class Pieces:
    tokens: Tokens
    facts: pa.Table  # a row per piece; for a slice, the key (`post`) and `time` of its post

    @classmethod
    def of(cls, posts: pa.Table, tokenizer: Tokenizer) -> Self:
        tokens, parents = tokenizer(posts["text"].cast(pa.large_string()).combine_chunks()).pieces()
        return cls(tokens, posts.select(["key", "time"]).rename_columns({"key": "post"}).take(parents))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(
            Tokens.concatenate([part.tokens for part in parts]), pa.concat_tables(p.facts for p in parts)
        )

    def save(self, folder: Path, name: str = "pieces") -> None:
        vocabulary = pa.table(
            {"token": pa.array(self.tokens.vocabulary, pa.string()), "kind": self.tokens.kinds}
        )
        feather.write_feather(vocabulary, folder / f"{name}-vocabulary.arrow")
        pieces = self.facts.append_column("tokens", as_lists(self.tokens))
        feather.write_feather(pieces, folder / f"{name}.arrow", chunksize=max(len(pieces), 1))

    @classmethod
    def load(cls, folder: Path, name: str = "pieces") -> Self:
        vocabulary, pieces = _read(folder / f"{name}-vocabulary.arrow"), _read(folder / f"{name}.arrow")
        tokens = Tokens(
            vocabulary["token"].to_pylist(), vocabulary["kind"].to_numpy(), *_ids_and_offsets(pieces)
        )
        return cls(tokens, pieces.drop_columns("tokens"))


class SharedVocabulary:
    """Reads several slices' tokens over one sorted vocabulary, which also has `more_words`."""

    def __init__(self, folders: Sequence[Path], more_words: list[str]) -> None:
        self._folders = folders
        own = [_read(folder / "pieces-vocabulary.arrow") for folder in folders]
        chunks = [chunk for table in own for chunk in table["token"].chunks]
        encoded = pa.chunked_array([*chunks, pa.array(more_words, pa.string())]).dictionary_encode()
        # Sorted here, where it is quick, `Tokens.compact` later finds little to do.
        distinct = encoded.chunk(0).dictionary
        order = pc.sort_indices(distinct).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        numbers = ranks[np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])]
        *self._mappings, added = np.split(numbers, np.cumsum([len(table) for table in own]))
        # A spelling that one slice met only as a raw token is of no kind there, so the lowest kind counts.
        kinds = np.full(len(distinct), Kind.OTHER, np.int8)
        for table, mapping in zip(own, self._mappings, strict=True):
            kinds[mapping] = np.minimum(kinds[mapping], table["kind"].to_numpy())
        kinds[added] = Kind.WORD
        self.entries = Tokens.listing(distinct.take(order).to_pylist(), kinds)

    def tokens(self, number: int) -> Tokens:
        ids, offsets = _ids_and_offsets(_read(self._folders[number] / "pieces.arrow"))
        return Tokens(self.entries.vocabulary, self.entries.kinds, self._mappings[number].take(ids), offsets)


def as_lists(tokens: Tokens) -> pa.Array:
    return pa.LargeListArray.from_arrays(tokens.offsets, tokens.ids)


def _read(path: Path) -> pa.Table:
    return feather.read_table(path, memory_map=False)


def _ids_and_offsets(pieces: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    column = pieces["tokens"]
    lists = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return lists.values.to_numpy(), lists.offsets.to_numpy()
