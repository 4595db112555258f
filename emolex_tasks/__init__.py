"""Emotion lexicons from microblog posts. This package never imports Airflow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emolex_tasks.analysis.frames import evaluate, plot_shares, plot_shift, sample, shares, word_shift
    from emolex_tasks.lexicon.lexicon import Lexicon
    from emolex_tasks.lexicon.multilingual import Lexicons

__all__ = ["Lexicon", "Lexicons", "evaluate", "plot_shares", "plot_shift", "sample", "shares", "word_shift"]
_MODULES = dict.fromkeys(__all__, "analysis.frames") | {
    "Lexicon": "lexicon.lexicon",
    "Lexicons": "lexicon.multilingual",
}


def __getattr__(name: str) -> Any:
    # On first use, so that a DAG file can read the settings without loading numpy.
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
