"""Fine-tunes the teacher's pretrained model on the pooled labels of every language."""

import re
import time
from collections.abc import Sequence

import numpy as np
import torch
from labelled_sets import RULED_OUT, LabelledSet
from transformers import AutoModel, AutoTokenizer

from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.config.emotions import Scheme

MAX_TOKENS, TRAINING_BATCH, READING_TOKENS = 56, 32, 1024
FROZEN_LAYERS = 3  # with the embeddings: they keep the languages aligned, and it saves a sixth of the time
LEARNING_RATE, HEAD_LEARNING_RATE = 1e-4, 2e-3
_NOISE = re.compile(r"https?://\S+|@\w+:?|\b(?:RT|HASHTAG|USER|URL)\b")


class Classifier(torch.nn.Module):
    """A linear layer on the mean of a text's token vectors. Its logits take every class to be equally common."""

    def __init__(self, name: str, classes: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        # Dropout is slow on a CPU, and one pass over the texts needs none.
        self.encoder = AutoModel.from_pretrained(name, add_pooling_layer=False).eval()
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, classes)

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        cleaned = [_NOISE.sub("", text) for text in texts]
        return self.tokenizer(cleaned, truncation=True, max_length=MAX_TOKENS).input_ids

    def forward(self, ids: list[list[int]]) -> torch.Tensor:
        batch = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt")
        mask = batch["attention_mask"][..., None]
        return self.head((self.encoder(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))

    def trained_weights(self) -> dict[str, np.ndarray]:
        return {name: x.detach().numpy() for name, x in self.named_parameters() if x.requires_grad}

    def with_weights(self, weights: dict[str, np.ndarray]) -> "Classifier":
        self.load_state_dict({name: torch.from_numpy(x) for name, x in weights.items()}, strict=False)
        return self

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> np.ndarray:
        ids = self.token_ids(texts)
        lengths = np.array([len(row) for row in ids])
        logits = np.empty((len(texts), self.head.out_features), np.float32)
        # Texts of one length go together, so no time is spent on padding.
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, 1 + len(rows) * length // READING_TOKENS):
                logits[batch] = self([ids[i] for i in batch]).numpy()
        return logits


def _examples(labelled: LabelledSet, scheme: Scheme) -> tuple[np.ndarray, ...]:
    """Per label: its text, the classes that it may mean, its weight, and the log of each class's share of its set.

    Adding that log to the logits in training (Menon et al. 2021) keeps a set's own habits, such as how much it
    calls neutral, out of the model.
    """
    rows, allowed, weights = labelled.targets(scheme)
    shares = weights @ normalise_rows(allowed.astype(float)) / weights.sum()
    priors = np.broadcast_to(np.log(np.maximum(shares, np.exp(-RULED_OUT))), allowed.shape)
    return np.array(labelled.texts, object)[rows], allowed, weights, priors


def fine_tune(classifier: Classifier, sets: Sequence[LabelledSet], scheme: Scheme) -> None:
    """One pass over the labels. A label that may mean several classes rewards their sum."""
    texts, *columns = map(np.concatenate, zip(*(_examples(x, scheme) for x in sets), strict=True))
    allowed, weights, priors = (torch.tensor(x, dtype=torch.float32) for x in columns)
    ids, random = classifier.token_ids(texts), np.random.default_rng(0)
    by_length = np.argsort([len(row) + 3 * random.random() for row in ids])
    batches = np.array_split(by_length, len(ids) // TRAINING_BATCH)
    random.shuffle(batches)

    torch.set_flush_denormal(True)  # a class that is ruled out has tiny gradients, which are slow
    groups = [x for x in classifier.encoder.parameters() if x.requires_grad], classifier.head.parameters()
    optimizer = torch.optim.AdamW([{"params": group} for group in groups], fused=True)
    rates = [LEARNING_RATE, HEAD_LEARNING_RATE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rates, len(batches), pct_start=0.06, anneal_strategy="linear", cycle_momentum=False
    )
    started, losses = time.monotonic(), []
    for step, rows in enumerate(batches, 1):
        logits = classifier([ids[i] for i in rows]) + priors[rows]
        surprise = logits.logsumexp(1) - (logits - RULED_OUT * (1 - allowed[rows])).logsumexp(1)
        loss = (surprise * weights[rows]).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(classifier.parameters(), 2)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            minutes = (time.monotonic() - started) / 60
            print(
                f"Step {step} of {len(batches)}, {minutes:.1f} min: loss {np.mean(losses[-50:]):.3f}",
                flush=True,
            )
