"""The teacher: a fine-tuned multilingual model. Its weights and its answers are cached, since both are slow."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from labelled_sets import LabelledSet

from emolex_tasks.common import storage
from emolex_tasks.common.arrays import softmax
from emolex_tasks.config.emotions import Scheme, load_scheme
from emolex_tasks.text.hashing import string_keys

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CREDIT = {"name": MODEL, "citation": "Reimers and Gurevych 2020", "terms": "Apache-2.0"}
SCHEME = load_scheme("dutir7")  # every other scheme's classes are unions of these
NEUTRAL_LIFT = 0.6  # in log-odds: the model takes all classes to be equally common, but neutral is commoner
SHARD_TEXTS = 2000


class Teacher:
    """Fine-tuned on `sets` when it first meets a text that `folder` has no answer for."""

    def __init__(self, folder: Path, sets: Sequence[LabelledSet]) -> None:
        self.folder, self.sets = folder, [x for x in sets if x.examples]
        folder.mkdir(parents=True, exist_ok=True)
        self._logits: dict[int, np.ndarray] = {}
        for path in folder.glob("[0-9]*.npy"):
            self._remember(np.load(path))

    def __call__(self, texts: Sequence[str], scheme: Scheme) -> np.ndarray:
        """Each text's probability of each emotion of `scheme`, and of neutral."""
        keys = string_keys(texts).tolist()
        missing = list({k: x for k, x in zip(keys, texts, strict=True) if k not in self._logits}.values())
        for start in range(0, len(missing), SHARD_TEXTS):
            self._label(missing[start : start + SHARD_TEXTS])
        logits = np.array([self._logits[key] for key in keys])
        logits[:, -1] += NEUTRAL_LIFT
        probabilities = softmax(logits)
        return np.column_stack((probabilities[:, :-1] @ scheme.folding(SCHEME.names), probabilities[:, -1]))

    @cached_property
    def _classifier(self) -> Any:
        # Imported here, so that a full cache needs no PyTorch.
        from fine_tuning import Classifier, fine_tune

        classifier = Classifier(MODEL, len(SCHEME) + 1)
        path = self.folder / "weights.npz"
        if not path.exists():
            fine_tune(classifier, self.sets, SCHEME)
            with storage.atomic(path) as partial, partial.open("wb") as stream:
                np.savez(stream, **classifier.trained_weights())
        return classifier.with_weights(dict(np.load(path)))

    def _label(self, texts: list[str]) -> None:
        shard = np.empty(len(texts), [("key", np.uint64), ("logits", np.float32, len(SCHEME) + 1)])
        shard["key"], shard["logits"] = string_keys(texts), self._classifier.logits(texts)
        with storage.atomic(self.folder / f"{shard['key'].sum()}.npy") as path, path.open("wb") as stream:
            np.save(stream, shard)
        self._remember(shard)

    def _remember(self, shard: np.ndarray) -> None:
        self._logits.update(zip(shard["key"].tolist(), shard["logits"], strict=True))
