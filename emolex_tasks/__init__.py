"""Emotion lexicons from microblog posts. This package never imports Airflow."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emolex_tasks.lexicon.lexicon import Lexicon

__all__ = ["Lexicon"]


def __getattr__(name: str) -> Any:
    # On first use, so that a DAG file can read the settings without loading numpy.
    if name == "Lexicon":
        from emolex_tasks.lexicon.lexicon import Lexicon

        return Lexicon
    raise AttributeError(name)
