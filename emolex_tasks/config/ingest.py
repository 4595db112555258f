"""The settings under `[ingest]`."""

from typing import Literal

from pydantic import Field

from emolex_tasks.config.section import Section


class ImportSettings(Section):
    """How files in `inbox/` and `archive/` are read; the same options as `emolex ingest`."""

    lang: str | None = None
    text_column: str | None = None
    date_column: str | None = None
    encoding: str | None = Field(None, description="The files' encoding; by default it is detected.")
    day_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="How to read 03/04/20.")
