"""A lexicon in the file formats that other tools read."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import yaml

from emolex_tasks.common import spreadsheets
from emolex_tasks.common.errors import UserError
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.text.packs import load_pack

Writer = Callable[[Lexicon, pa.Table, BinaryIO], None]

POLARITIES = {-1: "negative", 1: "positive"}
CLEAR_STRENGTH = 0.3
VADER_SCALE = 4
_LINE_BREAKING = r"[\x00-\x1f\x{85}\x{2028}\x{2029}]|^\s|\s$|^$"


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    title: str
    usage: str  # how its consumer loads it; `{}` stands for the file
    write: Writer
    is_weighted: bool = False  # if not, a faint word would count as much as a strong one
    unfit: str | None = None  # a pattern for the terms that the format cannot hold

    def entries(self, lexicon: Lexicon, min_strength: float | None = None) -> pa.Table:
        if min_strength is None and not self.is_weighted:
            entries = lexicon.table.filter(_is_clear(lexicon))
        else:
            entries = lexicon.table.filter(pc.field("strength") >= (min_strength or 0))
        if self.unfit is None:
            return entries
        return entries.filter(~pc.match_substring_regex(pc.field("term"), f"{_LINE_BREAKING}|{self.unfit}"))

    def file_name(self, lexicon: Lexicon) -> str:
        version = lexicon.manifest["version"]
        release = "starter" if version.startswith("starter") else re.sub(r"[^\w-]", "", version, flags=re.A)
        tool = "" if self.suffix == f".{self.name}" else f"-{self.name}"
        return f"emolex-{lexicon.lang}-{release}{tool}{self.suffix}"


def clear_strength(lexicon: Lexicon) -> float:
    """The strength from which an entry clearly carries its emotion. With few emotions, chance alone gives much."""
    return max(CLEAR_STRENGTH, round(1.5 / len(lexicon.emotions), 2))


def _is_clear(lexicon: Lexicon) -> pc.Expression:
    """A seed is clear too, however few posts a small corpus has for it."""
    scheme, seeds = lexicon.scorer.scheme, load_pack(lexicon.lang).seeds
    pairs = [
        f"{seed}\t{scheme.names[index]}"
        for emotion, words in seeds.items()
        if (index := scheme.index(emotion)) is not None
        for seed in words
    ]
    pair = pc.binary_join_element_wise(pc.field("term"), pc.field("emotion"), pc.scalar("\t"))
    return (pc.field("strength") >= clear_strength(lexicon)) | pair.isin(pa.array(pairs, pa.string()))


def _as_table(write: Callable[[Iterable[pa.Table], BinaryIO], None]) -> Writer:
    return lambda _, entries, stream: write([entries], stream)


def _as_lines(lines: Callable[[Lexicon, pa.Table], Iterable[str]]) -> Writer:
    return lambda lexicon, entries, stream: stream.writelines(
        f"{line}\n".encode() for line in lines(lexicon, entries)
    )


def _rows(entries: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(entries[name].to_pylist() for name in columns), strict=True)


def _one_word(name: str) -> str:
    return "_".join(name.split())


def _words_by_emotion(lexicon: Lexicon, entries: pa.Table) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {emotion: [] for emotion in lexicon.emotions}
    for term, emotion in _rows(entries, "term", "emotion"):
        words[emotion].append(term)
    return words


def _nrc_labels(lexicon: Lexicon) -> dict[str, set[str]]:
    """NRC gives a word its polarity as one more label."""
    return {
        emotion.name: {emotion.name, POLARITIES.get(max(-1, min(emotion.polarity, 1)), emotion.name)}
        for emotion in lexicon.scorer.scheme.emotions
    }


def _nrc(lexicon: Lexicon, entries: pa.Table) -> Iterator[str]:
    labels, categories = _nrc_labels(lexicon), sorted({*lexicon.emotions, *POLARITIES.values()})
    for term, emotion in sorted(_rows(entries, "term", "emotion")):
        yield from (f"{term}\t{_one_word(name)}\t{int(name in labels[emotion])}" for name in categories)


def _nrclex(lexicon: Lexicon, entries: pa.Table) -> Iterator[str]:
    labels = _nrc_labels(lexicon)
    # In ASCII, since NRCLex before version 4 opens the file in the system's encoding.
    yield json.dumps({term: sorted(labels[emotion]) for term, emotion in _rows(entries, "term", "emotion")})


def _mlrw(lexicon: Lexicon, entries: pa.Table) -> Iterator[str]:
    yield f"Entry={' '.join(map(_one_word, lexicon.emotions))}"
    for term, *shares in _rows(entries, "term", *lexicon.emotions):
        yield f"{term}={' '.join(f'{share:.8f}' for share in shares)}"


def _liwc(lexicon: Lexicon, entries: pa.Table) -> Iterator[str]:
    numbers = {emotion: number for number, emotion in enumerate(lexicon.emotions, 1)}
    yield from ("%", *(f"{number}\t{_one_word(emotion)}" for emotion, number in numbers.items()), "%")
    yield from (f"{term}\t{numbers[emotion]}" for term, emotion in sorted(_rows(entries, "term", "emotion")))


def _yaml(value: dict[str, Any]) -> list[str]:
    # All in quotes, or a reader takes `no` for false and `233` for a number.
    return [yaml.safe_dump(value, default_style='"', allow_unicode=True, sort_keys=False).rstrip("\n")]


def _quanteda(lexicon: Lexicon, entries: pa.Table) -> list[str]:
    return _yaml({emotion: words for emotion, words in _words_by_emotion(lexicon, entries).items() if words})


def _cntext(lexicon: Lexicon, entries: pa.Table) -> list[str]:
    return _yaml(
        {
            "Name": f"emolex {lexicon.lang}",
            "Desc": f"Emotion words learnt from microblog posts by the method {lexicon.manifest['method']}",
            "Refer": f"emolex release {lexicon.manifest['version']}",
            "Category": lexicon.emotions,
            "Dictionary": _words_by_emotion(lexicon, entries),
        }
    )


def _tidytext(_: Lexicon, entries: pa.Table, stream: BinaryIO) -> None:
    pairs = pa.table({"word": entries["term"], "sentiment": entries["emotion"]})
    spreadsheets.write_csv([pairs], stream, mark=False)  # R would read the mark into the first name


def _vader(_: Lexicon, entries: pa.Table) -> Iterator[str]:
    for term, polarity, strength in _rows(entries, "term", "polarity", "strength"):
        yield f"{term}\t{VADER_SCALE * max(-1, min(polarity, 1)) * strength:.2f}\t0\t[]"


def _jieba(_: Lexicon, entries: pa.Table) -> Iterator[str]:
    # With no frequency, jieba picks one that keeps the word whole.
    for term, tag in _rows(entries, "term", "pos"):
        yield f"{term} {tag}" if re.fullmatch("[a-z]+", tag or "") else term


def _table_format(name: str, title: str, usage: str) -> Format:
    return Format(
        name, f".{name}", title, usage, _as_table(spreadsheets.WRITERS[f".{name}"]), is_weighted=True
    )


_FORMULA = r"^[=+\-@]"  # these files have no way to mark a cell as text
FORMATS = {
    format.name: format
    for format in (
        _table_format("csv", "CSV", 'pandas.read_csv("{}", keep_default_na=False)'),
        _table_format("xlsx", "Excel workbook", 'pandas.read_excel("{}", keep_default_na=False)'),
        _table_format("parquet", "Parquet", 'pandas.read_parquet("{}")'),
        _table_format("json", "JSON", 'pandas.read_json("{}", dtype=False)'),
        Format(
            "mlrw",
            ".txt",
            "MLRW authors' text",
            "emolex evaluate {} --labels FILE",
            _as_lines(_mlrw),
            is_weighted=True,
            unfit=f"=|{_FORMULA}",
        ),
        Format(
            "nrc",
            ".tsv",
            "NRC word level",
            'pandas.read_table("{}", header=None, keep_default_na=False)',
            _as_lines(_nrc),
            unfit=f'^"|{_FORMULA}',
        ),
        Format("liwc", ".dic", "LIWC", 'liwc.load_token_parser("{}")', _as_lines(_liwc), unfit=r"\*|^%$"),
        Format("quanteda", ".yml", "quanteda", 'dictionary(file = "{}")', _as_lines(_quanteda), unfit="[*?]"),
        Format("tidytext", ".csv", "tidytext", 'readr::read_csv("{}", na = character())', _tidytext),
        Format(
            "cntext", ".yaml", "cntext", 'cntext.read_yaml_dict("{}", is_builtin=False)', _as_lines(_cntext)
        ),
        Format("nrclex", ".json", "NRCLex", 'NRCLex(lexicon_file="{}")', _as_lines(_nrclex)),
        Format(
            "vader",
            ".txt",
            "VADER",
            'SentimentIntensityAnalyzer(os.path.abspath("{}"))',
            _as_lines(_vader),
            unfit=r"\s",
        ),
        Format(
            "jieba",
            ".txt",
            "jieba user dictionary",
            'jieba.load_userdict("{}")',
            _as_lines(_jieba),
            unfit=r"[\s\[\]]",
        ),
    )
}


def find_format(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise UserError(f"no format {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name.lower()]
