"""The analyses on pandas DataFrames. Import them from `emolex_tasks`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from emolex_tasks.analysis import sample as sampling
from emolex_tasks.analysis.correction import corrected_shares
from emolex_tasks.analysis.evaluate import Evaluation, add_labels
from emolex_tasks.analysis.posts import Batch, Days, Grouping, group_column, in_batches, posts_table, routed
from emolex_tasks.analysis.shares import shares_of, totals_of
from emolex_tasks.analysis.sheet import Sheet
from emolex_tasks.analysis.shift import WORDS, Shift, group_side, shift_of
from emolex_tasks.common.errors import UserError
from emolex_tasks.evaluation.label_files import read_columns
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.lexicon.multilingual import Lexicons, Router

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | os.PathLike[str]
AnyLexicon = Lexicon | Lexicons | File
UNSTATED_ZONE = "as written"


def shares(
    posts: pd.DataFrame,
    lexicon: AnyLexicon,
    by: str | Sequence[str] = "all",
    *,
    text: str = "text",
    time: str = "created_at",
    timezone: str | None = None,
    first: date | str | None = None,
    last: date | str | None = None,
    labels: pd.DataFrame | File | None = None,
    neutral: bool = True,
) -> pd.DataFrame:
    """The share of texts that has each emotion, with 95% intervals and mean valence.

    Parameters
    ----------
    posts : one row per post.
    lexicon : a `Lexicon`, a starter's language, a release's folder, or `Lexicons()` for mixed languages.
    by : "hour", "day", "week", "month" or "year"; a column; a list of one of each; or "all".
    text, time : the columns with the text and with the time, as datetimes or ISO 8601 strings.
    timezone : the zone of the periods, and of times that have none. By default the column's own.
    first, last : the first and last local day to include.
    labels : a filled sheet from `sample`, or its file. It corrects the shares and their intervals.
    neutral : if False, every text gets an emotion.

    Returns
    -------
    A row per period and group, with the columns of `emolex score --by`. With `labels`,
    `attrs["correction"]` says how many were used, and why any were not.

    Examples
    --------
    >>> posts = pd.DataFrame({
    ...     "text": ["so happy today", "I am furious", "what a happy day", ""],
    ...     "created_at": ["2024-03-01 09:00", "2024-03-01 21:00", "2024-03-02 10:00", "2024-03-02 11:00"],
    ... })
    >>> shares(posts, "en", by="day")[["day", "texts", "no_text", "joy", "joy_low", "joy_high"]]
             day  texts  no_text  joy  joy_low  joy_high
    0 2024-03-01      2        0  0.5   0.0256    0.9744
    1 2024-03-02      1        1  1.0   0.0513    1.0000
    """
    grouping = Grouping.parse([by] if isinstance(by, str) else by)
    needs_time = bool(grouping.period or first or last)
    times, zone = _times(posts, time, timezone, is_needed=needs_time)
    days = Days(zone or "UTC", *(pd.Timestamp(day).date() if day else None for day in (first, last)))
    groups = _groups(posts, grouping.column) if grouping.column else None
    batches = _batches(lexicon, _column(posts, text), times, groups)
    if labels is None:
        table, facts = shares_of(totals_of(batches, grouping, days, neutral=neutral), grouping, days.zone), {}
    elif not neutral:
        raise UserError("labels cannot correct shares that leave neutral out")
    else:
        corrected = corrected_shares(batches, grouping, days, Sheet.of(_label_table(labels), "labels"))
        table, facts = (
            corrected.table,
            {"correction": {k: v for k, v in vars(corrected).items() if k != "table"}},
        )
    frame = table.to_pandas(date_as_object=False)
    frame = frame.assign(timezone=UNSTATED_ZONE) if grouping.period and not zone else frame
    frame.attrs = facts
    return frame


def word_shift(
    before: Iterable[str],
    after: Iterable[str],
    lexicon: AnyLexicon,
    emotion: str = "valence",
    *,
    words: int = WORDS,
    names: tuple[str, str] = ("before", "after"),
) -> Shift:
    """The words that account for the change in an emotion's share, or in mean valence.

    Parameters
    ----------
    before, after : two columns of texts, such as those of two periods or two groups.
    lexicon : as for `shares`.
    emotion : an emotion of the lexicon, or "valence".
    words : how many words to list. The others are summed in a last row.
    names : what the figure calls the two sides.

    Returns
    -------
    A `Shift`, with `before`, `after` and `change`. Its `to_frame()` lists the words.

    Examples
    --------
    >>> shift = word_shift(["so happy", "happy"], ["so happy", "furious"], "en", "anger")
    >>> shift.change
    0.5
    >>> shift.to_frame()[["word", "contribution", "used"]].head(1)
          word  contribution  used
    0  furious           0.5  more
    """
    if any(isinstance(side, (str, pd.DataFrame)) for side in (before, after)):
        raise TypeError('each side is one column of texts, such as df["text"]')
    sides = [pd.Series(list(side), dtype=object) for side in (before, after)]
    groups = pa.array([number for number, side in enumerate(sides) for _ in range(len(side))], pa.int8())
    batches = _batches(lexicon, pd.concat(sides), None, groups)
    return shift_of(batches, emotion, names, [group_side(0), group_side(1)], words)


def sample(
    posts: pd.DataFrame,
    lexicon: AnyLexicon,
    size: int = sampling.SIZE,
    *,
    seed: int = 0,
    coders: int = 1,
    out: File | None = None,
    text: str = "text",
    time: str = "created_at",
    timezone: str | None = None,
) -> pd.DataFrame:
    """A reproducible random sample of the posts that have text of their own, for labelling.

    Parameters
    ----------
    posts, lexicon, text, time, timezone : as for `shares`. The time is optional.
    size : how many posts to draw.
    seed : the same seed and posts give the same sample.
    coders : how many empty columns for labels to add.
    out : a new .xlsx file to write as well, with a drop-down of the emotions.

    Examples
    --------
    >>> posts = pd.DataFrame({"text": [f"post number {n}" for n in range(1000)]})
    >>> sheet = sample(posts, "en", 50, coders=2)
    >>> len(sheet), list(sheet)
    (50, ['post', 'text', 'coder1', 'coder2'])
    """
    times, _ = _times(posts, time, timezone, is_needed=False)
    drawn = sampling.draw_sample(_batches(lexicon, _column(posts, text), times), size, seed)
    if out:
        sampling.write_sample(drawn, Path(out), coders)
    return drawn.posts.to_pandas().assign(**dict.fromkeys(sampling.label_columns(coders)))


def evaluate(labels: pd.DataFrame | File, lexicon: Lexicon | File) -> Evaluation:
    """How well a lexicon agrees with labels.

    Parameters
    ----------
    labels : a table or a file with `text`, and `label` or `coder1` and `coder2`.
    lexicon : a `Lexicon`, a starter's language, or a release's folder.

    Returns
    -------
    What `emolex evaluate --json` prints. `all_rows` has the accuracy, kappa and confusion matrix.

    Examples
    --------
    >>> labels = pd.DataFrame({"text": ["so very happy", "I am utterly furious"], "label": ["joy", "anger"]})
    >>> evaluate(labels, "en")["all_rows"]["kappa"]
    1.0
    """
    chosen = _lexicon(lexicon)
    sheet = Sheet.of(_label_table(labels), "labels")
    result: Evaluation = {"lexicon": chosen.manifest["version"], "entries": len(chosen)}
    return add_labels(result, chosen.scorer, chosen, sheet.first_answers(), sheet)


def plot_shares(
    table: pd.DataFrame, out: File | None = None, *, draw: str | Sequence[str] | None = None, smooth: int = 1
) -> "Figure":
    """Draw what `shares` returned: lines with bands and volume over time, or intervals by group.

    Parameters
    ----------
    table : the result of `shares`, or some of its rows.
    out : a .png, .svg or .pdf file to write.
    draw : the emotions to draw, or "valence". By default all.
    smooth : pool each period with its neighbours, this many in all.

    Examples
    --------
    >>> posts = pd.DataFrame({"text": ["so happy", "furious"], "city": ["Lyon", "Oslo"]})
    >>> figure = plot_shares(shares(posts, "en", by="city"), draw=["joy", "anger"])
    >>> [axes.get_title("left") for axes in figure.axes]
    ['joy', 'anger']
    """
    from emolex_tasks.analysis import figures

    drawn = [draw] if isinstance(draw, str) else draw
    figure = figures.shares_figure(pa.Table.from_pandas(table, preserve_index=False), drawn, smooth)
    if out:
        figures.save(figure, Path(out))
    return figure


def plot_shift(shift: Shift, out: File | None = None) -> "Figure":
    """Draw what `word_shift` returned, as a bar for each word.

    Parameters
    ----------
    shift : the result of `word_shift`.
    out : a .png, .svg or .pdf file to write.

    Examples
    --------
    >>> figure = plot_shift(word_shift(["happy"], ["furious"], "en", "anger"))
    >>> figure.axes[0].get_yticklabels()[0].get_text()
    'furious ↑'
    """
    from emolex_tasks.analysis import figures

    figure = figures.shift_figure(shift)
    if out:
        figures.save(figure, Path(out))
    return figure


def _lexicon(lexicon: Lexicon | File) -> Lexicon:
    return lexicon if isinstance(lexicon, Lexicon) else Lexicon.load(lexicon)


def _column(posts: pd.DataFrame, name: str) -> pd.Series:
    if not isinstance(posts, pd.DataFrame):
        raise TypeError(f"posts must be a pandas DataFrame, not {type(posts).__name__}")
    if name not in posts:
        raise UserError(f"the posts have no column {name!r}; they have {', '.join(map(str, posts))}")
    return posts[name]


def _strings(values: pd.Series) -> Any:
    return pa.array(values.astype("string"), pa.large_string())


def _groups(posts: pd.DataFrame, name: str) -> pa.ChunkedArray:
    values = _column(posts, name)
    try:
        column = pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # such as numbers among text
        column = _strings(values)
    return group_column(pa.table({name: column}), name, "the posts")


def _batches(lexicon: AnyLexicon, texts: pd.Series, times: Any, groups: Any = None) -> Iterator[Batch]:
    posts = posts_table(_strings(texts), times, groups)
    return (
        routed(Router(lexicon), posts)
        if isinstance(lexicon, Lexicons)
        else in_batches(_lexicon(lexicon), posts)
    )


def _times(
    posts: pd.DataFrame, name: str, timezone: str | None, *, is_needed: bool
) -> tuple[Any, str | None]:
    """The times, and the zone that they are to be grouped in if one is known."""
    if not is_needed and not pd.api.types.is_datetime64_any_dtype(posts.get(name)):
        return None, timezone
    values = _column(posts, name)
    try:
        if pd.api.types.is_numeric_dtype(values):
            raise ValueError("numbers have no unit")
        times = pd.to_datetime(values, format="ISO8601").dt.as_unit("us")
    except (ValueError, TypeError) as error:
        raise UserError(f"cannot read the times in {name!r}; convert them with pandas.to_datetime") from error
    if times.dt.tz is None:
        # A time that a clock change repeats or skips stays on its day.
        local = times.dt.tz_localize(timezone or "UTC", ambiguous=False, nonexistent="shift_forward")
        return pa.array(local), timezone
    column = pa.array(times)
    return column, timezone or column.type.tz


def _label_table(labels: pd.DataFrame | File) -> pa.Table:
    if not isinstance(labels, pd.DataFrame):
        return read_columns(Path(labels))
    return pa.table({str(name).strip().lower(): _strings(values) for name, values in labels.items()})
