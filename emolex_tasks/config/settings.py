"""The settings in `emolex.toml`, validated. Light enough for a DAG file to import."""

import re
import tomllib
from pathlib import Path
from typing import Any, Self, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, ByteSize, Field, ValidationError, field_validator, model_validator

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.common.parallel import available_workers
from emolex_tasks.config.airflow import AirflowSettings
from emolex_tasks.config.build import LexiconSettings
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.section import Section
from emolex_tasks.config.sources import SourcesSettings


class Settings(Section):
    timezone: str = Field("Asia/Shanghai", description="The time zone in which days begin and end.")
    languages: list[str] = Field([], description="Languages to build; by default all that have posts.")
    memory: ByteSize = Field(ByteSize(3 * 10**9), ge=5 * 10**8, description="Roughly what a stage may use.")
    workers: int = Field(default_factory=available_workers, ge=1, le=256)
    shards: int | None = Field(
        None, ge=1, le=64, description="Tasks per heavy stage; by default by corpus size."
    )
    inbox: str = Field("inbox", description="The folder or address whose new files each night takes.")
    archive: str = Field("archive", description="The folder or address with a file for each day.")
    publish_to: str | None = Field(
        None, description="A folder or fsspec address that gets each current release."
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


def read_state(model: type[Model], path: Path) -> Model:
    """What a JSON file holds; the model's defaults if it has not been written yet."""
    return validated(model, storage.read_json(path), path) if path.exists() else model()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path}: {error}{_mistyped_line(path, str(error))}") from error


def _mistyped_line(path: Path, message: str) -> str:
    """Names the setting on the line that the message names. Its value may be a secret, so it is not shown."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    number = re.search(r"line (\d+)", message)
    if not (
        setting := re.match(r"\s*([\w.-]+)\s*=\s*(True|False)?", lines[int(number[1]) - 1] if number else "")
    ):
        return ""
    name, truth = setting.groups()
    return (
        f"; write `{name} = {truth.lower()}`, not `{truth}`"
        if truth
        else f"; check `{name}`, and put text in quotes"
    )
