"""Where the files that ship with emolex are, in a checkout and in an installed wheel."""

from pathlib import Path

from emolex_tasks.common.errors import UserError

PACKAGE = Path(__file__).resolve().parent
DATA = PACKAGE / "data"
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
DAGS = _ROOT / "dags"
PLUGINS = _ROOT / "plugins"
SQL = _ROOT / "sql"


def languages() -> list[str]:
    """The languages that have a data pack."""
    return sorted(path.parent.name for path in DATA.glob("packs/*/pack.toml"))


def check_language(lang: str) -> str:
    if lang not in languages():
        raise UserError(f"no language {lang!r}; choose from {', '.join(languages())}")
    return lang


def shipped_schemes() -> list[str]:
    return sorted(path.stem for path in DATA.glob("schemes/*.toml"))
