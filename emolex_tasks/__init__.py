"""Emotion lexicons from microblog posts. This package never imports Airflow."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emolex_tasks.analysis.frames import evaluate, plot_shares, plot_shift, sample, shares, word_shift
    from emolex_tasks.lexicon.lexicon import Lexicon

__all__ = ["Lexicon", "evaluate", "plot_shares", "plot_shift", "sample", "shares", "word_shift"]


def __getattr__(name: str) -> Any:
    # On first use, so that a DAG file can read the settings without loading numpy.
    if name == "Lexicon":
        from emolex_tasks.lexicon.lexicon import Lexicon

        return Lexicon
    if name in __all__:
        from emolex_tasks.analysis import frames

        return getattr(frames, name)
    raise AttributeError(name)
