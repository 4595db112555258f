"""The templates that the report and the explorer share. Whatever they are given is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from emolex_tasks.common.plurals import counted

TEMPLATES = Path(__file__).parent / "templates"


def environment(*further: Path) -> Environment:
    result = Environment(
        loader=FileSystemLoader([*further, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    result.filters |= {"number": number, "percent": percent, "counted": counted}
    return result


def number(value: Any, digits: int = 3) -> str:
    """Any cell of a table, for reading."""
    if value is None or value == "":
        return "–"
    if isinstance(value, float):
        return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")
    return f"{value:,}" if type(value) is int else str(value)


def percent(share: float, digits: int = 0) -> str:
    if digits:
        return f"{share:.{digits}%}"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
