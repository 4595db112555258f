"""The teacher: a pretrained multilingual encoder, frozen, under a small network trained on every language's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from encoder import MODEL, Encoder
from labelled_sets import LabelledSet

from emolex_tasks.common.arrays import softmax
from emolex_tasks.config.emotions import Scheme, load_scheme
from emolex_tasks.text.hashing import string_keys

CREDIT = {"name": MODEL, "citation": "Reimers and Gurevych 2020", "terms": "Apache-2.0"}
SCHEME = load_scheme("dutir7")  # every other scheme's classes are unions of these
HIDDEN, EPOCHS, BATCH, LEARNING_RATE, DROPOUT = 128, 4, 256, 2e-3, 0.2
NEUTRAL_LIFT = 0.6  # in log-odds: it reads about as many texts of each class, but neutral ones are commoner
RULED_OUT = 20  # in log-odds


@dataclass(frozen=True)
class Teacher:
    encoder: Encoder
    layers: dict[str, np.ndarray]

    @classmethod
    def of(cls, sets: Sequence[LabelledSet], encoder: Encoder) -> Self:
        """Trained on these sets, unless the encoder's cache has that teacher already."""
        sets = [x for x in sets if x.examples]
        settings = [
            str((HIDDEN, EPOCHS, BATCH, LEARNING_RATE, DROPOUT)),
            *(str([column.sum() for column in x.lessons(SCHEME)]) for x in sets),
        ]
        key = string_keys([*settings, *(text for x in sets for text in x.texts)]).sum()
        path = encoder.folder / f"teacher-{key:x}.npz"
        if not path.exists():
            np.savez(path, **_train(sets, encoder))
        return cls(encoder, dict(np.load(path)))

    def __call__(self, texts: Sequence[str], scheme: Scheme) -> np.ndarray:
        """Each text's probability of each emotion of `scheme`, and of neutral."""
        layers = self.layers
        inputs = (self.encoder(texts).astype(np.float32) - layers["mean"]) / layers["spread"]
        hidden = np.maximum(inputs @ layers["0.weight"].T + layers["0.bias"], 0)
        logits = hidden @ layers["3.weight"].T + layers["3.bias"]
        logits[:, -1] += NEUTRAL_LIFT
        probabilities = softmax(logits)
        return np.column_stack((probabilities[:, :-1] @ scheme.folding(SCHEME.names), probabilities[:, -1]))


def _train(sets: Sequence[LabelledSet], encoder: Encoder) -> dict[str, np.ndarray]:
    """A label that may mean several classes rewards their sum. A class that a set lacks is no rival in it."""
    import torch
    from torch import nn

    columns = []
    for each in sets:
        rows, allowed, weights = each.lessons(SCHEME)
        offered = np.broadcast_to(allowed.any(axis=0), allowed.shape)
        columns.append((encoder(each.texts)[rows], allowed, offered, weights.astype(np.float32)))
    vectors, allowed, offered, weights = (
        torch.from_numpy(np.concatenate(x)) for x in zip(*columns, strict=True)
    )
    spread, mean = torch.std_mean(vectors[::10].float(), dim=0)

    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # a class that is ruled out has tiny gradients, which are slow
    network = nn.Sequential(
        nn.Linear(vectors.shape[1], HIDDEN),
        nn.ReLU(),
        nn.Dropout(DROPOUT),
        nn.Linear(HIDDEN, allowed.shape[1]),
    )
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(vectors)).split(BATCH)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(batches), pct_start=0.1)
    for rows in batches:
        logits = network((vectors[rows].float() - mean) / spread) - RULED_OUT * ~offered[rows]
        losses = logits.logsumexp(1) - (logits - RULED_OUT * ~allowed[rows]).logsumexp(1)
        optimizer.zero_grad()
        (losses * weights[rows]).mean().backward()
        optimizer.step()
        schedule.step()
    return {name: x.numpy() for name, x in (network.state_dict() | {"mean": mean, "spread": spread}).items()}
