"""The settings in `emolex.toml`, validated. Light enough for a DAG file to import."""

import tomllib
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ByteSize, ConfigDict, Field, ValidationError, field_validator, model_validator

from emolex_tasks import resources
from emolex_tasks.errors import UserError
from emolex_tasks.parallel import available_workers

Method = Literal[
    "refined", "mlrw", "mlrw-emoticons", "mlrw-seeds", "pmi-emoticons", "pmi-seeds", "depechemood", "soa"
]
Ingredient = Literal["cues", "slang", "new-emoticons", "spam-filter", "walk", "regression", "ngrams", "pairs"]
SMTP_NOTIFIER = "airflow.providers.smtp.notifications.smtp.SmtpNotifier"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class LexiconSettings(Section):
    """How one lexicon is built. Relative paths start at the workspace."""

    method: Method = Field("refined", description="How the lexicon is computed.")
    emotions: str | None = Field(None, description="A scheme's name or file; by default the language's own.")
    labels: list[Path] = Field([], description="Labelled sentences to learn from.")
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
    without: list[Ingredient] = Field(
        [], description="Parts of `refined` to leave out, to measure their gain."
    )
    b1: float = Field(0.5, ge=0, lt=1, description="The walk's weight on word-word edges.")
    b2: float = Field(0.4, ge=0, le=1, description="The walk's weight on word-emoticon edges.")
    tau: float = Field(0.2, ge=0, lt=1, description="A word is kept if its top probability exceeds this.")
    eps: float = Field(1e-5, gt=0, description="The walk stops when it changes by less than this.")
    max_rounds: int = Field(200, ge=1, le=10_000, description="The most rounds of the walk.")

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


class ImportSettings(Section):
    """How files in `inbox/` and `archive/` are read; the same options as `emolex ingest`."""

    lang: str | None = None
    text_column: str | None = None
    date_column: str | None = None
    encoding: str | None = Field(None, description="The files' encoding; by default it is detected.")
    day_order: Literal["dmy", "mdy"] | None = Field(None, description="How to read 03/04/2020.")


class SourceSettings(Section):
    """One live service to crawl. Its credentials come from a Connection or the environment."""

    max_posts: int | None = Field(None, ge=10, description="The most posts that one run fetches.")
    base_url: str | None = Field(None, description="The server to ask; by default the service's own.")
    connection: str | None = Field(None, description="An Airflow Connection; by default emolex_<source>.")
    languages: list[str] = Field([], description="Languages to ask for; by default those to build.")
    queries: dict[str, list[str]] = Field({}, description="Per language, in place of the shipped terms.")

    @field_validator("base_url")
    @classmethod
    def _safe_for_credentials(cls, url: str) -> str:
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if not (parts.scheme == "https" or is_local) or not parts.hostname or set(url) & set("@?#"):
            raise ValueError("must be an https address such as https://mastodon.social, with no login in it")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _known_languages(self) -> Self:
        for lang in (*self.languages, *self.queries):
            resources.check_language(lang)
        return self


class XSettings(SourceSettings):
    full_archive: bool = Field(False, description="Search all of X, not only its last seven days.")


class SourcesSettings(Section):
    """A service is crawled only if it has a table here."""

    weibo: SourceSettings | None = None
    x: XSettings | None = None
    mastodon: SourceSettings | None = None
    bluesky: SourceSettings | None = None

    def enabled(self) -> dict[str, SourceSettings]:
        return {name: source for name, source in self if source is not None}


class AirflowSettings(Section):
    """How the DAGs fit into an Airflow."""

    python: str | None = Field(None, description="The interpreter that runs the stages.")
    queue: str = Field("default", description="The queue of every task.")
    pool: str = Field("default_pool", description="The pool of every task.")
    retries: int = Field(3, ge=0, le=20, description="How often a task is retried after a passing fault.")
    retry_seconds: float = Field(30, gt=0, le=86_400, description="The first retry's delay; it then doubles.")
    approval: bool = Field(False, description="A release becomes current only once approved in the UI.")
    notifier: str = Field(SMTP_NOTIFIER, description="The import path of an Airflow notifier.")
    notify: dict[str, Any] | None = Field(None, description="The notifier's arguments; none is sent without.")
    keep_days: int = Field(90, ge=1, le=36_500, description="How long task logs and run history are kept.")


class Settings(Section):
    timezone: str = Field("Asia/Shanghai", description="The time zone in which days begin and end.")
    languages: list[str] = Field([], description="Languages to build; by default all that have posts.")
    memory: ByteSize = Field(ByteSize(3 * 10**9), ge=5 * 10**8, description="Roughly what a stage may use.")
    workers: int = Field(default_factory=available_workers, ge=1, le=256)
    shards: int | None = Field(
        None, ge=1, le=64, description="Tasks per heavy stage; by default by corpus size."
    )
    build: LexiconSettings = LexiconSettings()
    lexicons: dict[str, LexiconSettings] = Field({}, description="Per language, what differs from [build].")
    ingest: ImportSettings = ImportSettings()
    sources: SourcesSettings = SourcesSettings()
    airflow: AirflowSettings = AirflowSettings()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, OSError) as error:
            raise ValueError(f"{name!r} is not a time zone such as Asia/Shanghai") from error
        return name

    @model_validator(mode="after")
    def _known_languages(self) -> Self:
        for lang in (*self.languages, *self.lexicons):
            resources.check_language(lang)
        return self

    def lexicon(self, lang: str, changes: dict[str, Any] | None = None) -> LexiconSettings:
        """[build], then [lexicons.<lang>], then `changes` from a command line or a form."""
        own = self.lexicons[lang].model_dump(exclude_unset=True) if lang in self.lexicons else {}
        given = {name: value for name, value in (changes or {}).items() if value is not None}
        return validated(LexiconSettings, self.build.model_dump(exclude_unset=True) | own | given, "settings")


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Any, where: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        cause = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        parts = (str(where), name, cause.removeprefix("Value error, "))
        raise UserError(": ".join(filter(None, parts))) from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error
