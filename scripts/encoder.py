"""Sentence vectors from the teacher's pretrained encoder, cached on disk so that each text is encoded once."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emolex_tasks.common import storage
from emolex_tasks.text.hashing import string_keys

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS, BATCH_TOKENS, SHARD_TEXTS = 64, 768, 2000
POOLED_LAYERS = (4, 8, 12)
_NOISE = re.compile(r"https?://\S+|@\w+:?|\b(?:RT|HASHTAG|USER|URL)\b")


class Encoder:
    def __init__(self, cache: Path) -> None:
        self.folder = cache / MODEL.rpartition("/")[2]
        self.folder.mkdir(parents=True, exist_ok=True)
        self._vectors: dict[int, np.ndarray] = {}
        for path in sorted(self.folder.glob("[0-9]*.npy")):
            self._remember(np.load(path, mmap_mode="r"))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A row per text: the mean of its tokens at three depths, and their maximum at the last."""
        keys = string_keys(texts).tolist()
        missing = list({k: x for k, x in zip(keys, texts, strict=True) if k not in self._vectors}.values())
        for start in range(0, len(missing), SHARD_TEXTS):
            self._add_shard(missing[start : start + SHARD_TEXTS])
        return np.array([self._vectors[key] for key in keys])

    def _remember(self, shard: np.ndarray) -> None:
        self._vectors.update(zip(shard["key"].tolist(), np.asarray(shard["vector"]), strict=True))

    def _add_shard(self, texts: list[str]) -> None:
        vectors = self._encode(texts)
        shard = np.empty(len(texts), [("key", np.uint64), ("vector", np.float16, vectors.shape[1])])
        shard["key"], shard["vector"] = string_keys(texts), vectors
        with storage.atomic(self.folder / f"{shard['key'][0]}.npy") as path, path.open("wb") as stream:
            np.save(stream, shard)
        self._remember(shard)

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModel, AutoTokenizer

        model, quantization = AutoModel.from_pretrained(MODEL).eval(), torch.ao.quantization
        int8 = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
        return AutoTokenizer.from_pretrained(MODEL), quantization.quantize_dynamic(model, int8, inplace=True)

    def _encode(self, texts: list[str]) -> np.ndarray:
        import torch

        tokenizer, model = self._model
        ids = tokenizer([_NOISE.sub("", x) for x in texts], truncation=True, max_length=MAX_TOKENS).input_ids
        lengths = np.array([len(row) for row in ids])
        vectors = np.empty((len(texts), (len(POOLED_LAYERS) + 1) * model.config.hidden_size), np.float16)
        # Texts of one length go together, so no time is spent on padding.
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, 1 + len(rows) * length // BATCH_TOKENS):
                with torch.inference_mode():
                    output = model(torch.tensor([ids[i] for i in batch]), output_hidden_states=True)
                means = [output.hidden_states[layer].mean(1) for layer in POOLED_LAYERS]
                vectors[batch] = torch.cat([*means, output.last_hidden_state.amax(1)], 1).numpy()
        return vectors
