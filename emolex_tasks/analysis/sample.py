"""A random sample of posts, as a workbook for coders to label."""

import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from emolex_tasks.analysis.posts import Batch
from emolex_tasks.common import spreadsheets, storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.lexicon.lexicon import Lexicon

SIZE = 300
_INSTRUCTIONS = (
    "Choose the emotion that the author of each post shows most. Choose neutral if there is none.",
    "Label every post, the hard ones too: skipping them would bias the result. To stop early, stop at any row.",
    "Two coders should work apart, each without seeing the other's column.",
    "Leave the first two columns as they are. Then save the file and give it to emolex as --labels.",
)


class Drawn(NamedTuple):
    posts: pa.Table  # `post` and `text`, in random order
    classes: list[str]
    among: int  # the posts that were read


def post_ids(posts: pa.Table) -> list[str]:
    """Tells copies of a text apart by their time. The letter keeps a spreadsheet from reading a number."""
    times = posts["time"].cast(pa.int64()).to_pylist()
    return [f"p{storage.fingerprint(*post)}" for post in zip(posts["text"].to_pylist(), times, strict=True)]


def draw_sample(batches: Iterable[Batch], size: int, seed: int) -> Drawn:
    """Of the posts that shares count, those with the lowest random numbers. So a larger sample extends a smaller."""
    rng, among, sizes = np.random.default_rng(seed), 0, Counter[Lexicon]()
    kept: pa.Table | None = None
    for lexicon, posts in batches:
        among += len(posts)
        numbers = rng.random(len(posts))
        limit = kept["number"][-1].as_py() if kept and len(kept) == size else 1
        if lexicon is None:
            continue
        sizes[lexicon] += len(posts)
        if not len(rows := np.flatnonzero(numbers < limit)):
            continue
        new = posts.select(["text", "time"]).append_column("number", pa.array(numbers)).take(rows)
        new = new.filter(lexicon.scorer.score(new["text"].combine_chunks()).has_text)
        kept = pa.concat_tables([kept, new] if kept else [new]).sort_by("number")[:size]
    if not kept:
        raise UserError("there are no posts with text to draw from")
    classes = sizes.most_common(1)[0][0].emotions  # as the shares of mixed languages are named
    return Drawn(pa.table({"post": post_ids(kept), "text": kept["text"]}), [*classes, NEUTRAL], among)


def label_columns(coders: int) -> list[str]:
    return ["label"] if coders == 1 else [f"coder{number + 1}" for number in range(coders)]


def write_sample(drawn: Drawn, path: Path, coders: int) -> None:
    """The lexicon's guess is nowhere in the file, so it cannot sway a coder. Only .xlsx has drop-downs."""
    if path.exists():
        raise UserError(f"{path} exists and may hold someone's labels; choose another name, or delete it")
    columns = label_columns(coders)
    if path.suffix.lower() != ".xlsx":
        empty = dict.fromkeys(columns, pa.nulls(len(drawn.posts), pa.string()))
        spreadsheets.write_table_file([pa.table(drawn.posts.to_pydict() | empty)], path)
        return
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, guide = book.add_worksheet("Sample"), book.add_worksheet("How to label")
        sheet.write_row(0, 0, ["post", "text", *columns], book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, 0, 6, book.add_format({"font_color": "gray", "valign": "top"}))
        sheet.set_column(1, 1, 90, book.add_format({"text_wrap": True, "valign": "top"}))
        sheet.set_column(2, 1 + coders, 16, book.add_format({"valign": "top"}))
        for row, post in enumerate(drawn.posts.to_pylist(), 1):
            sheet.write_string(row, 0, post["post"])
            sheet.write_string(row, 1, post["text"][: spreadsheets.CELL_CHARACTERS])
        guide.set_column(0, 0, 110)
        lines = [*_INSTRUCTIONS, "", "The choices:", *drawn.classes]
        for row, line in enumerate(lines):
            guide.write_string(row, 0, line)
        # A list written into the rule itself may have only 255 characters.
        cells = f"='How to label'!$A${len(lines) - len(drawn.classes) + 1}:$A${len(lines)}"
        listed = ",".join(drawn.classes)
        is_short = len(listed) <= 255 and '"' not in listed and listed.count(",") < len(drawn.classes)
        rule = {"validate": "list", "source": drawn.classes if is_short else cells}
        sheet.data_validation(1, 2, len(drawn.posts), 1 + coders, rule)
    with storage.atomic(path) as temporary:
        temporary.write_bytes(content.getvalue())
