"""The paper's counts and walk, written as plainly as possible, to check the sparse ones against."""

import math

import numpy as np


def weights(posts, rows, columns):
    """`posts` are sets. c * logistic(c * M / (n(i) * n(j))), with no edge from a word to itself."""
    matrix = np.zeros((len(rows), len(columns)))
    for i, a in enumerate(rows):
        for j, b in enumerate(columns):
            if a != b and (both := sum(a in post and b in post for post in posts)):
                lift = (
                    both * len(posts) / (sum(a in post for post in posts) * sum(b in post for post in posts))
                )
                matrix[i, j] = both / (1 + math.exp(-lift))
    return matrix


def stochastic(matrix):
    return np.array([row / row.sum() if row.sum() else row for row in matrix]).reshape(matrix.shape)


def walk(ww, wt, ws, p_t, p_s, b1, b2, eps=1e-5, a=0.85, rounds=200):
    ww, wt, ws = map(stochastic, (ww, wt, ws))
    p = np.full((len(ww), p_t.shape[1]), 1 / p_t.shape[1])
    for _ in range(rounds):
        x = (1 - a) + a * (b1 * ww @ p + b2 * wt @ p_t + (1 - b1 - b2) * ws @ p_s)
        x = stochastic((x - x.min(axis=0)) / (x.max(axis=0) - x.min(axis=0)))
        p, change = x, np.linalg.norm(x - p)
        if change < eps:
            break
    return p
