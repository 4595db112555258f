"""The forget stage: from the names that a user gives to the posts, and to all that was made from them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from emolex_tasks.common import addresses, arrow
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.ingest import ImportSettings
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus import forget as corpus
from emolex_tasks.corpus.forget import Forgot, Selection
from emolex_tasks.sources.files import layouts, tables
from emolex_tasks.stages import housekeeping
from emolex_tasks.stages.ingest import files, inbox
from emolex_tasks.stages.ingest.account import some_of
from emolex_tasks.stages.shares import follow_shares


def forget(
    workspace: Workspace,
    selection: Selection,
    options: ImportSettings | None = None,
    *,
    dry_run: bool = False,
) -> Forgot:
    """Here `selection.sources` are as a user names them. `options` say how to read a file that must be read."""
    if selection.sources:
        selection = _with_stored_sources(workspace, selection, options)
    forgot = corpus.forget(workspace, selection, dry_run=dry_run)
    if not dry_run:
        _follow(workspace)
    return forgot


def forget_damaged(workspace: Workspace, *, dry_run: bool = False) -> Forgot:
    """Give up unreadable slices, and have the next nights read the inbox and the archive afresh."""
    with inbox.changing_ledger(workspace) as ledger:
        lost = corpus.forget_damaged(workspace, dry_run=dry_run)
        if lost and not dry_run:
            ledger.seen = {}
    if not dry_run:
        _follow(workspace)
    return Forgot(lost)


def _follow(workspace: Workspace) -> None:
    housekeeping.clean(workspace)
    follow_shares(workspace)


def texts_to_forget(given: Sequence[str], file: Path | str | None, options: ImportSettings) -> list[str]:
    """The texts as they would be stored."""
    batches = [arrow.strings(list(given))]
    if file:
        read = tables.read_texts(
            addresses.locate(file), text_column=options.text_column, encoding=options.encoding
        )
        batches += [texts for _, texts in read]
    texts = [text for batch in batches for text in layouts.as_stored(batch).to_pylist() if text]
    if (given or file) and not texts:
        raise UserError(f"{file or '--text'} holds no text to forget")
    return texts


def _with_stored_sources(
    workspace: Workspace, selection: Selection, options: ImportSettings | None
) -> Selection:
    stored, sources, to_read = corpus.stored_sources(workspace), [], []
    for name in selection.sources:
        if not name.strip():
            raise UserError("--source is empty")
        path = addresses.locate(name)
        source = inbox.source_of(workspace, path)
        if name in stored and "/" not in name and not path.suffix:  # a service or a database
            sources.append(name)
        elif inside := _at_or_under(workspace, stored, source):
            sources += [*inside, *stored.intersection([name])]  # format 1 kept only a file's name
        elif path.is_file():
            # Imported under another path, or by format 1.
            sources += [source, *stored.intersection([name])]
            to_read.append(path)
        else:
            sources.append(_only_fit(workspace, stored, name))
    posts = (batch for path in to_read for batch in files.read_posts(workspace, path, options))
    return replace(
        selection, sources=sources, held=corpus.stored_among(workspace, posts) if to_read else None
    )


def _full_name(workspace: Workspace, source: str) -> str:
    return source if "/" not in source or "://" in source else (workspace.home / source).as_posix()


def _at_or_under(workspace: Workspace, stored: set[str], source: str) -> list[str]:
    start = f"{_full_name(workspace, source).rstrip('/')}/"
    return [known for known in stored if f"{_full_name(workspace, known)}/".startswith(start)]


def _only_fit(workspace: Workspace, stored: set[str], name: str) -> str:
    """The source whose path ends in `name`, or else `name`, which then matches nothing."""
    end = f"/{inbox.storable(Path(name).as_posix())}"
    fitting = sorted(known for known in stored if f"/{_full_name(workspace, known)}".endswith(end))
    if len(fitting) > 1:
        choices = some_of([_full_name(workspace, known) for known in fitting])
        raise UserError(f"several sources are called {name}; name one by its path: {choices}")
    if not fitting and (last := Path(name).name) in stored:
        raise UserError(
            f"{name} is gone, and an earlier emolex stored no folders; "
            f"`--source {last}` forgets every file of that name which it imported"
        )
    return fitting[0] if fitting else name
