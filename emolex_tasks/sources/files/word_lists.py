"""Users' word lists: a word per line, perhaps followed by jieba's frequency and tag."""

import re
from pathlib import Path

from emolex_tasks.sources.files.tables import read_rows

WORD_HEADERS = ("term", "word", "词语")
_JIEBA_FIELDS = re.compile(r"(?: \d+(?: [a-z]{1,4})?|(?<=[^\x00-\x7f]) [a-z]{1,4})$")


def read_words(path: Path) -> list[str]:
    return [word for row in read_rows(path) if (word := _JIEBA_FIELDS.sub("", row[0]))]
