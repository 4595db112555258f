"""The three views of Fraisse and Paroubek (2014), over each language's newest `soa` release."""

import pyarrow as pa

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases.store import Releases, released_languages


def hashtag_lexicons(workspace: Workspace, langs: list[str]) -> list[Lexicon]:
    """Of these languages, or of all that have one. It need not be the current release."""
    lexicons = []
    for lang in dict.fromkeys(langs) or released_languages(workspace):
        store = Releases(workspace, lang)
        if versions := [name for name in store.versions() if store.manifest(name)["method"] == "soa"]:
            lexicons.append(Lexicon(store.folder / versions[-1]))
        elif langs:
            raise UserError(f"{lang} has no soa release; run `emolex build --lang {lang} --method soa`")
    if not lexicons:
        raise UserError("there is no soa release; run `emolex build --method soa`")
    return lexicons


def _classes(lexicons: list[Lexicon]) -> list[str]:
    return list(dict.fromkeys(emotion for lexicon in lexicons for emotion in lexicon.emotions))


def class_posts(lexicons: list[Lexicon]) -> pa.Table:
    """A row per class and a column per language."""
    classes = _classes(lexicons)
    counts = {lexicon.lang: lexicon.manifest["walk"]["class_posts"] for lexicon in lexicons}
    return pa.table(
        {"emotion": classes, **{lang: list(map(own.get, classes)) for lang, own in counts.items()}}
    )


def ranked(lexicons: list[Lexicon], top: int | None) -> pa.Table:
    """A row per hashtag, by class, language and rank. With no `top`, this is the multilingual lexicon."""
    tables = []
    for emotion in _classes(lexicons):
        for lexicon in lexicons:
            # A release lists each emotion's entries from the strongest down.
            entries = lexicon.table.filter(lexicon.table["emotion"].to_numpy() == emotion)[:top]
            table = entries.select(["emotion", "term", "kind", "strength", "soa", "posts"])
            table = table.add_column(1, "lang", pa.repeat(lexicon.lang, len(table)))
            tables.append(table.add_column(2, "rank", pa.arange(1, len(table) + 1)))
    return pa.concat_tables(tables)


def side_by_side(lexicons: list[Lexicon], top: int) -> pa.Table:
    """A row per class, with each language's best hashtags in a column."""
    cells: dict[str, dict[str, list[str]]] = {}
    for row in ranked(lexicons, top).to_pylist():
        by_language = cells.setdefault(row["emotion"], {lexicon.lang: [] for lexicon in lexicons})
        by_language[row["lang"]].append(row["term"])
    columns = {x.lang: [", ".join(row[x.lang]) for row in cells.values()] for x in lexicons}
    return pa.table({"emotion": list(cells), **columns})
