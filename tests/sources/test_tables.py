import csv
import gzip
import io
import json
import random
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files import delimited, opening, workbooks
from emolex_tasks.sources.files.tables import read_rows, read_table, read_texts

TEXTS = ["今天很开心[哈哈]", '他说"好", 然后;走了', "第一行\n第二行", "NA", "233"]
TABLE = [
    ["id", "created_at", "text"],
    *([f"00{n}", f"2020-03-0{n + 1} 14:05", text] for n, text in enumerate(TEXTS)),
]
RECORDS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_xlsx(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def as_zip(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_parquet(records):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), out)
    return out.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save


def texts_in(path, **options):
    return [text for _, texts in read_texts(path, **options) for text in texts.to_pylist()]


CSV = as_csv(TABLE)
FORMS = {
    "clean.csv": CSV,
    "lf.csv": as_csv(TABLE, lineterminator="\n"),
    "gbk.csv": CSV.encode("gbk"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "excel-unicode.txt": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "big-endian.csv": ("\ufeff" + CSV).encode("utf-16-be"),
    "semicolons.csv": as_csv(TABLE, delimiter=";"),
    "title.csv": as_csv([["微博导出"], ["Content", "posts"], [], *TABLE]),
    "empty-rows.csv": as_csv([*TABLE[:2], [], ["", "", ""], [" "], *TABLE[2:], []]),
    "capitals.csv": as_csv([["ID", "Created At", "TEXT "], *TABLE[1:]]),
    "chinese-names.csv": as_csv([["id", "发布时间", "微博正文"], *TABLE[1:]]),
    "appended.csv": as_csv(TABLE[:3]) + "\ufeff" + as_csv([TABLE[0], *TABLE[3:]]),
    "short-rows.csv": as_csv([[*TABLE[0], "likes"], *TABLE[1:]]),
    "trailing-separator.csv": as_csv([[*row, ""] for row in TABLE]),
    "packed.csv.gz": gzip.compress(CSV.encode("gbk")),
    "packed.zip": as_zip(
        {"a.csv": as_csv(TABLE[:3]), "b.jsonl.gz": gzip.compress(as_jsonl(RECORDS[2:]).encode())}
        | {"README.txt": "notes", "__MACOSX/._a.csv": "x", "photo.jpg": "x"}
    ),
    "book.xlsx": as_xlsx([["notes"]], [["title"], [], *TABLE[:3]], [TABLE[0], *TABLE[3:]]),
    "array.json": json.dumps(RECORDS, indent=1),
    "array.txt": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 5, "results": RECORDS}),
    "columns.json": json.dumps({name: dict(enumerate(row[name] for row in RECORDS)) for name in TABLE[0]}),
    "split.json": json.dumps({"columns": TABLE[0], "data": TABLE[1:]}),
    "one-after-another.json": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "lines.jsonl": as_jsonl(RECORDS),
    "lines.json": as_jsonl(RECORDS),
    "table.parquet": as_parquet(RECORDS),
}


@pytest.mark.slow
@pytest.mark.parametrize("chunk_bytes", [7, 2**20])
@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_a_table_gives_the_same_rows(save, monkeypatch, name, chunk_bytes):
    monkeypatch.setattr(opening, "CHUNK_BYTES", chunk_bytes)
    batches = list(read_texts(save(name, FORMS[name]), with_time=True))
    assert [text for _, texts, _ in batches for text in texts.to_pylist()] == TEXTS
    assert pa.concat_tables(own for own, _, _ in batches)[0].to_pylist() == [
        "000",
        "001",
        "002",
        "003",
        "004",
    ]
    assert batches[0][2][0].as_py() == datetime(2020, 3, 1, 6, 5, tzinfo=UTC)


def test_plain_text_keeps_every_line_as_it_is(save):
    lines = ["[哈哈] one, two", "", '"open quote', "text", "a;b"]
    assert texts_in(save("plain.txt", "\r\n".join(lines))) == [line or None for line in lines]


def test_a_value_that_looks_like_a_column_name_is_not_the_header(save):
    posts = ["一", "二", "三", "四", "五", "评论", "六"]
    assert texts_in(save("bare.csv", "\n".join(posts))) == posts
    with pytest.raises(UserError, match="'kind', 'words'"):
        texts_in(save("kinds.csv", "kind,words\npost,a\npost,b\n"))


def test_a_field_that_appears_late_is_a_column_of_every_batch(save, monkeypatch):
    monkeypatch.setattr(opening, "CHUNK_BYTES", 20)
    path = save(
        "late.jsonl", as_jsonl([{"text": "a"}, {"text": None}, {"text": "c", "id": 2**70, "x": {"y": 1}}])
    )
    assert pa.concat_tables(own for own, _ in read_texts(path)).to_pydict() == {
        "text": ["a", None, "c"],
        "id": [None, None, str(2**70)],
        "x": [None, None, '{"y": 1}'],
    }


def test_a_file_with_no_rows_still_has_its_columns(save):
    [(own, texts)] = read_texts(save("none.csv", "id,text\n"))
    assert (own.column_names, len(texts)) == (["id", "text"], 0)


@pytest.mark.parametrize("header", ["id,text,content", "id,first,second", "id,text,text"])
def test_an_unclear_text_column_is_asked_for(save, header):
    path = save("unclear.csv", f"{header}\n1,a,b\n")
    with pytest.raises(UserError, match=f"'{header.split(',')[1]}'.*--text-column"):
        texts_in(path)
    assert texts_in(path, text_column=header.split(",")[1].upper()) == ["a"]


def test_a_nested_field_can_be_the_text(save):
    records = [{"item": {"words": "a"}}, {"item": None}]
    for path in save("nested.jsonl", as_jsonl(records)), save("nested.parquet", as_parquet(records)):
        assert texts_in(path, text_column="item.words") == ["a", None]


@pytest.mark.parametrize("chunk_bytes", [11, 2**20])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b'id,text\n1,"a"\n2,"open\n3,c\n4,"d,\ne"\n', "line 3: a quote is not closed"),
        ("a.csv", b'id,text\n1,a\n2,b,b\n3,c\n4,"d,\ne"\n', "line 3: 3 cells under a header of 2"),
        ("a.csv", b'\xef\xbb\xbfid,text\n1,a\n2,\xe5\xbc\n3,c\n4,"d,\ne"\n', "line 3: bytes"),
        ("a.jsonl", b'{"text":"a"}\n\n{"text":"b\n{"text":"c"}\n{"text":"d,\\ne"}', "line 3: not JSON"),
        (
            "a.jsonl",
            b'{"text":"a"}\n' + b"[" * 20_000 + b'\n{"text":"c"}\n{"text":"d,\\ne"}',
            "line 2: nested",
        ),
    ],
    ids=["quote", "shifted", "bytes", "json", "nested"],
)
def test_a_bad_row_is_named_and_costs_no_other(save, monkeypatch, name, content, cause, chunk_bytes):
    monkeypatch.setattr(opening, "CHUNK_BYTES", chunk_bytes)
    path, messages = save(name, content), []
    assert texts_in(path, on_reject=messages.append) == ["a", None, "c", "d,\ne"]
    assert len(messages) == 1
    assert cause in messages[0]
    with pytest.raises(UserError, match=cause):
        texts_in(path)


def test_quotes_that_were_never_escaped_are_text(save):
    assert texts_in(save("raw.tsv", 'id\ttext\n1\t"Yes" she said\n2\t5" tall\n')) == [
        '"Yes" she said',
        '5" tall',
    ]


def test_stray_quotes_in_a_tab_separated_file_do_not_join_rows(save):
    texts = ['"so it begins', "plain", 'and ends"', '"never closed']
    assert texts_in(save("stray.tsv", "text\tn\n" + "".join(f"{text}\t1\n" for text in texts))) == texts
    assert texts_in(save("two.tsv", 'id\ttext\tn\n1\t"two\nlines"\t2\n')) == ["two\nlines"]


def test_half_an_emoji_and_nan_do_not_cost_a_row(save):
    assert texts_in(save("cut.jsonl", '{"text": "cut \\ud83d", "likes": NaN}\n')) == ["cut \ufffd"]


def test_the_encoding_is_judged_by_text_that_comes_late(save):
    path = save("late.csv", ("text\n" + "plain\n" * 30_000 + "今天很开心\n").encode("gbk"))
    assert texts_in(path)[-1] == "今天很开心"


def test_the_encoding_can_be_given(save):
    path = save("korean.csv", "text\n행복해\n".encode("euc-kr"))
    assert texts_in(path, encoding="euc-kr") == ["행복해"]
    with pytest.raises(UserError, match="no encoding 'hex'"):
        texts_in(path, encoding="hex")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.csv.gz", FORMS["packed.csv.gz"][:-20], "damaged or incomplete"),
        ("cut.zip", FORMS["packed.zip"][:-30], "damaged or incomplete"),
        ("cut.parquet", FORMS["table.parquet"][:-9], "damaged or incomplete"),
        ("cut.json", FORMS["array.json"][:-9], "line 2[0-9]: not valid JSON"),
        ("unclosed.json", FORMS["array.json"][:-1], "ends before its list"),
        ("deep.json", "[" * 100_000, "nested too deeply"),
        ("page.csv", "<!DOCTYPE html><p>Sign in</p>", "web page"),
        ("photo.csv", random.Random(0).randbytes(5000), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_broken_file_is_refused_by_name(save, name, content, cause):
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        texts_in(save(name, content))


def test_limits_on_size(save, monkeypatch):
    monkeypatch.setattr(opening, "MAX_UNPACKED_BYTES", 50_000)
    monkeypatch.setattr(opening, "MAX_RECORD_BYTES", 10_000)
    monkeypatch.setattr(opening, "CHUNK_BYTES", 1_000)
    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 10)
    huge = b"a\n" * 500_000
    for name, content, cause in [
        ("bomb.txt.gz", gzip.compress(huge), "unpacks to over"),
        ("bomb.zip", as_zip({"a.txt": huge}), "unpacks to over"),
        ("line.txt", "a" * 20_000, "a line of over"),
        ("value.json", json.dumps([{"text": "a" * 20_000}]), "one value is over"),
        ("wide.xlsx", as_xlsx(TABLE), "spans over"),
    ]:
        with pytest.raises(UserError, match=cause):
            texts_in(save(name, content))


def test_a_labelled_table_is_all_strings_under_plain_names(save):
    expected = {"id": ["1", "2"], "text": ["NA", "好"], "label": ["none", "like"]}
    rows = [["My labels"], ["ID", " Text", "LABEL"], [1, "NA", "none"], [2, "好", "like"]]
    records = [dict(zip(rows[1], row, strict=True)) for row in rows[2:]]
    for name, content in {
        "labels.csv": as_csv(rows).encode("gbk"),
        "labels.xlsx": as_xlsx(rows),
        "labels.txt": json.dumps(records),
        "labels.parquet": as_parquet(records),
    }.items():
        assert read_table(save(name, content), wanted=["text", "label"]).to_pydict() == expected


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("words", [["开心", "难过"], ["蓝瘦香菇", "绝绝子", "内卷"]])
def test_a_tiny_word_list_is_decoded(save, words, encoding):
    path = save("words.txt", "\r\n".join(words).encode(encoding))
    assert read_rows(path) == [[word] for word in words]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("¡Qué alegría! Mañana será un día increíble\nEstoy muy triste, no sé por qué", "cp1252"),
        ("Сегодня я очень счастлива\nМне грустно и одиноко этим вечером", "cp1251"),
        ("今天天氣很好，我們一起去公園散步，覺得非常開心\n這部電影讓人很難過", "big5"),
        ("Сегодня я очень счастлива\nМне грустно и одиноко этим вечером", "koi8-r"),
        ("今日はとても楽しかったです\n電車が遅れて本当に腹が立つ", "shift_jis"),
        ("I don’t like Mondays…\nplain words\nshe said “that’s it”", "cp1252"),
    ],
)
def test_legacy_encodings(save, text, encoding):
    rows = read_rows(save("windows.txt", text.encode(encoding)))
    assert "\n".join(map(", ".join, rows)) == text


@pytest.mark.parametrize("kept", [1, 2, 3])
@pytest.mark.parametrize("text", ["so happy", "I don’t mind", "schön für uns", "今天很开心", "Мне грустно"])
def test_utf8_with_a_cut_emoji_is_read_or_refused_but_never_garbled(save, text, kept):
    path = save("cut.csv", f"id,text\n1,{text}\n2,{text}\n3,".encode() + "😭".encode()[:kept] + b"\n")
    try:
        texts = texts_in(path, on_reject=str)
    except UserError as error:
        assert "--encoding" in str(error)
        texts = texts_in(path, on_reject=str, encoding="utf-8")
    assert texts == [text, text, None]


def test_one_cut_emoji_among_much_utf8_costs_only_its_row(save):
    path = save("one.csv", ("id,text\n" + "1,今天很开心\n" * 5).encode() + "2,😭".encode()[:-1] + b"\n")
    assert texts_in(path, on_reject=str) == [*["今天很开心"] * 5, None]


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_raw_rows_may_be_ragged(save, separator):
    rows = [["广告"], ["转发"], ["开心", "joy", "1"], ["链接"]]
    assert read_rows(save("ragged.txt", "\n\n".join(map(separator.join, rows)))) == rows


def test_raw_rows_of_a_workbook_and_of_parquet(save):
    assert read_rows(save("raw.xlsx", as_xlsx([["word", "n"], [], [" 好 ", 7]]))) == [
        ["word", "n"],
        ["好", "7"],
    ]
    assert read_rows(save("raw.parquet", as_parquet([{"word": "好", "n": 7}]))) == [
        ["word", "n"],
        ["好", "7"],
    ]


CELLS = st.text('ab ,;"\t\n\r好😀', max_size=8)


@pytest.mark.slow
@given(st.lists(CELLS, max_size=12), st.sampled_from(",;\t"), st.sampled_from([3, 17, 2**20]))
def test_whatever_a_csv_writer_wrote_is_read_back(save, texts, separator, chunk_bytes):
    path = save("any.csv", "\ufeff" + as_csv([["id", "text"], *enumerate(texts)], delimiter=separator))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "CHUNK_BYTES", chunk_bytes)
        assert texts_in(path) == [text or None for text in texts]


@pytest.mark.slow
def test_the_quick_and_the_careful_csv_readers_agree(save, monkeypatch):
    def outcome(path):
        messages = []
        return texts_in(path, on_reject=messages.append), messages

    chance = random.Random(0)
    pieces = ["1,a\n", '2,"b\nc"\n', '3,""\r\n', '4,"d""e"\n', '"', ",", "\n", "\r", "x"]
    for _ in range(300):
        body = "".join(chance.choices(pieces, [5] * 4 + [1] * 5, k=6))
        path = save("either.csv", "id,text\n" + body)
        quick = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_read_well_formed", lambda *_: None)
            assert outcome(path) == quick, body


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_a_mangled_file_gives_rows_or_a_message(save, name):
    chance = random.Random(name)
    whole = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    for _ in range(20):
        start = chance.randrange(len(whole))
        patch = chance.choice([b"", b'"', b"[", b"{}", b"\0", b"\n", b"null", chance.randbytes(2)])
        path = save(name, whole[:start] + patch + whole[start + chance.choice([0, len(patch), 9, 10**6]) :])
        try:
            batches = list(read_texts(path, with_time=True, on_reject=str))
        except UserError as error:
            assert name in str(error)
        else:
            assert all(len(own) == len(texts) == len(times) for own, texts, times in batches)


@pytest.mark.slow
def test_real_reference_lexicons(real_data):
    lexicons = real_data / "zh" / "lexicons"
    as_text, as_book = (read_rows(lexicons / "dutir" / f"情感词汇本体.{kind}") for kind in ("csv", "xlsx"))
    assert [row[:1] for row in as_text[:500]] == [row[:1] for row in as_book[:500]]
    assert len(as_text) == len(as_book) > 27_000
    for path in (*lexicons.glob("hownet/正面情感*"), *lexicons.glob("ntusd/*positive*")):
        assert ["快乐"] in read_rows(path)
