"""The note that tells, in Airflow's UI, what a run did. The UI renders it as Markdown."""

import re

HEADING = "**This run:**"
MOST_CHARACTERS = 1000  # Airflow's limit
LONGEST_LINE = 300
FIRST_LINE = 160
LEFT_OUT = "\n- and more, in the tasks' logs"


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return re.sub(r"[\\`*\[\]<>|~$&#]|(?<!\w)_|_(?!\w)|:(?=//)", r"\\\g<0>", " ".join(text.split()))


def run_note(lines: list[str], status_url: str) -> str:
    """A run's page shows only the first line until it is clicked, so that holds as many of `lines` as fit."""
    rest = [plain(line[:LONGEST_LINE]) + "…" * (len(line) > LONGEST_LINE) for line in dict.fromkeys(lines)]
    first = " ".join([HEADING, *rest[:1]])
    del rest[:1]
    while rest and len(first) + len(rest[0]) < FIRST_LINE:
        first += f"{'.' * (not first.endswith('.'))} {rest.pop(0)}"
    return _fitted("", [f"{first}\n", *(f"- {line}" for line in rest), f"- [Workspace status]({status_url})"])


def under_own_words(before: str, note: str) -> str:
    """A run's new note, under whatever a person wrote above the one `before`."""
    own = before.partition(HEADING)[0].strip()
    return _fitted(f"{own}\n\n", note.split("\n")) if own else note


def _fitted(start: str, lines: list[str]) -> str:
    """`start`, and as many lines as Airflow's limit leaves room for."""
    if len(whole := start + "\n".join(lines)) <= MOST_CHARACTERS:
        return whole
    kept = whole[: MOST_CHARACTERS - len(LEFT_OUT)].rpartition("\n")[0]
    return kept + LEFT_OUT if len(kept) > len(start) else start.strip()
