"""ppi-python's side of `correction.py`: `ppi.py FILE` adds its estimates for the draws in an .npz file."""

import sys

import numpy as np
from ppi_py import classical_mean_ci, ppi_mean_ci

given = dict(np.load(sys.argv[1]))
truth, scores = given["truth"], given["scores"]
bounds = {"ppi": [], "classical": []}
for rows in given["draws"]:
    unlabelled = np.delete(scores, rows, axis=0)
    for y, guess, rest in zip(truth[rows].T, scores[rows].T, unlabelled.T, strict=True):
        bounds["ppi"].append(np.ravel(ppi_mean_ci(y, guess, rest, alpha=0.05)))
        bounds["classical"].append(np.ravel(classical_mean_ci(y, alpha=0.05)))
shape = len(given["draws"]), truth.shape[1], 2
np.savez(
    sys.argv[1], **{name: np.reshape(values, shape).transpose(2, 0, 1) for name, values in bounds.items()}
)
