"""The trigger forms. Every field is a choice, a number or a date: none takes a path or free text."""

from typing import Any

from airflow.sdk import Param, get_current_context

from emolex_tasks import resources
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.build import METHODS, LexiconSettings
from emolex_tasks.runner.days import PERIODS
from emolex_wiring.settings import SETTINGS

_BOUNDS = {
    "ge": ("minimum", "at least"),
    "gt": ("exclusiveMinimum", "more than"),
    "le": ("maximum", "at most"),
    "lt": ("exclusiveMaximum", "less than"),
}
_AS_SET = "Empty means the workspace's setting."


def _day(title: str, description: str) -> Param:
    return Param(None, type=["null", "string"], format="date", title=title, description=description)


def _choice(title: str, description: str, choices: Any) -> Param:
    return Param(
        None,
        type=["null", "string"],
        enum=[None, *choices],
        values_display={"null": "(empty)"},
        title=title,
        description=description,
    )


def _number(name: str) -> Param:
    """With the description and the bounds of the setting of that name."""
    field = LexiconSettings.model_fields[name]
    bounds = {
        _BOUNDS[key]: getattr(rule, key) for rule in field.metadata for key in _BOUNDS if hasattr(rule, key)
    }
    allowed = " and ".join(f"{words} {bound:,}" for (_, words), bound in bounds.items())
    return Param(
        None,
        type=["null", "integer" if field.annotation is int else "number"],
        title=name,
        description=f"{field.description} It must be {allowed}. {_AS_SET}",
        section="The walk",
        # The form silently moves a number into bounds that it can see. These it cannot, so the server refuses it.
        allOf=[{keyword: bound} for (keyword, _), bound in bounds.items()],
    )


INGEST_FORM = {
    "date_from": _day(
        "First day",
        f"To backfill: the first day, in {SETTINGS.timezone}, to crawl and take from archive/. "
        "Empty means the same as the last day.",
    ),
    "date_to": _day("Last day", f"The last day, in {SETTINGS.timezone}, included. Empty means yesterday."),
    "periods": _choice(
        "A lexicon per",
        "Build a dated lexicon for each month or year that these days touch, and leave the current release alone.",
        PERIODS,
    ),
}

BUILD_FORM = {
    "languages": Param(
        None,
        type=["null", "array"],
        items={"type": "string", "enum": resources.languages()},
        examples=resources.languages(),
        title="Languages",
        description=f"Each is built side by side with the others. {_AS_SET}",
    ),
    "method": _choice("Method", f"How the lexicon is computed. {_AS_SET}", METHODS),
    "emotions": _choice("Emotions", f"The scheme of classes. {_AS_SET}", resources.shipped_schemes()),
    "date_from": _day(
        "First day", "Use only posts from this local day on. The current release is left alone."
    ),
    "date_to": _day("Last day", "Use only posts up to this local day. The current release is left alone."),
    "periods": _choice("A lexicon per", "Build one dated lexicon for each whole month or year.", PERIODS),
    "force": Param(
        False, type="boolean", title="Force", description="Make it current even if it measures worse."
    ),
    **{name: _number(name) for name in ("b1", "b2", "tau", "eps", "max_rounds", "min_count")},
}


def filled(form: dict[str, Param]) -> dict[str, Any]:
    """This run's filled fields. Airflow lets any other key through unchecked, so it is refused here."""
    values = get_current_context()["params"]
    if unknown := sorted(set(values) - set(form)):
        raise UserError(f"the form has no field {unknown[0]!r}; its fields are {', '.join(form)}")
    return {name: value for name, value in values.items() if value is not None}
