"""The settings under `[build]` and `[lexicons.<lang>]`."""

from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from emolex_tasks.config.section import Section

# The registry of methods. It names classes rather than importing them, so that a DAG file can read it quickly.
METHODS = {
    "refined": "emolex_tasks.methods.refined.method:Refined",
    "mlrw": "emolex_tasks.methods.mlrw:Mlrw",
    "mlrw-emoticons": "emolex_tasks.methods.mlrw:MlrwEmoticons",
    "mlrw-seeds": "emolex_tasks.methods.mlrw:MlrwSeeds",
    "pmi-emoticons": "emolex_tasks.methods.baselines:PmiEmoticons",
    "pmi-seeds": "emolex_tasks.methods.baselines:PmiSeeds",
    "depechemood": "emolex_tasks.methods.baselines:DepecheMood",
    "soa": "emolex_tasks.methods.soa:Soa",
}
# A build's stages in order, each with the settings that it is the first to depend on.
STAGE_SETTINGS = {
    "aggregate": (
        *("method", "emotions", "labels", "test", "starter", "seeds", "word_lists", "dictionary", "engine"),
        *("min_count", "max_posts", "without", "label_text_column", "label_column", "label_names"),
    ),
    "infer_emoticons": (),
    "walk": ("b1", "b2", "tau", "eps", "max_rounds", "tune", "baselines"),
    "learn_words": ("overrides",),
    "refine": ("prior", "by_pos"),
    "evaluate": ("reference",),
}
Part = Literal[
    "cues", "slang", "new-emoticons", "spam-filter", "walk", "regression", "ngrams", "pairs", "corrections"
]


class LexiconSettings(Section):
    """How one lexicon is built. Relative paths start at the workspace."""

    method: str = Field("refined", description="How the lexicon is computed.")
    emotions: str | None = Field(None, description="A scheme's name or file; by default the language's own.")
    labels: list[Path] = Field([], description="Labelled sentences to learn from.")
    label_text_column: str | None = Field(
        None, description="The labelled files' text column, by name or number."
    )
    label_column: str | None = Field(None, description="Their label column, by name or number.")
    label_names: str | None = Field(
        None, description="What their numbers mean, such as 1=anger,2=fear; or a file."
    )
    test: Path | None = Field(None, description="Labelled sentences that are only measured on.")
    reference: Path | None = Field(None, description="A lexicon that is only measured against.")
    prior: Path | None = Field(None, description="A reference lexicon that `refined` learns from.")
    starter: bool = Field(True, description="Let `refined` start from the starter lexicon.")
    seeds: Path | None = Field(None, description="Seed words, in place of the shipped ones.")
    word_lists: list[Path] = Field([], description="Words that are candidates whatever their part of speech.")
    dictionary: Path | None = Field(None, description="Words to keep whole, one per line.")
    overrides: Path | None = Field(None, description="Words to pin to an emotion or to ban.")
    engine: Literal["rjieba", "jieba"] = Field("rjieba", description="The Chinese segmenter.")
    by_pos: bool = Field(False, description="Also list entries per word and part of speech.")
    baselines: bool = Field(False, description="Also build and measure the paper's five baselines.")
    tune: bool = Field(False, description="Choose b1, b2 and tau on the labelled sentences.")
    date_from: date | None = Field(None, description="First local day of the posts to use.")
    date_to: date | None = Field(None, description="Last local day of the posts to use.")
    min_count: int = Field(10, ge=1, description="How often a word must occur to be a candidate.")
    max_posts: int = Field(
        3_000_000, ge=1000, description="`refined` samples this many distinct texts at most."
    )
    without: list[Part] = Field([], description="Parts of `refined` to leave out, to measure their gain.")
    b1: float = Field(0.5, ge=0, lt=1, description="The walk's weight on word-word edges.")
    b2: float = Field(0.4, ge=0, le=1, description="The walk's weight on word-emoticon edges.")
    tau: float = Field(0.2, ge=0, lt=1, description="A word is kept if its top probability exceeds this.")
    eps: float = Field(1e-5, gt=0, description="The walk stops when it changes by less than this.")
    max_rounds: int = Field(200, ge=1, le=10_000, description="The most rounds of the walk.")

    @field_validator("method")
    @classmethod
    def _known_method(cls, name: str) -> str:
        if name not in METHODS:
            raise ValueError(f"choose from {', '.join(METHODS)}")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.b1 + self.b2 > 1 + 1e-9:
            raise ValueError(f"b1 + b2 is {self.b1 + self.b2:g}, and must not exceed 1")
        if self.date_from and self.date_to and self.date_from > self.date_to:
            raise ValueError(f"the window starts on {self.date_from}, after its end on {self.date_to}")
        return self

    def files(self) -> dict[str, list[Path]]:
        """The settings that name files, where any is given."""
        values = {name: value if isinstance(value, list) else [value] for name, value in self}
        return {name: paths for name, paths in values.items() if paths and isinstance(paths[0], Path)}

    @property
    def is_window(self) -> bool:
        return bool(self.date_from or self.date_to)
