from datetime import UTC, datetime

import openpyxl
import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files.tables import read_texts

MOMENT = datetime(2020, 3, 1, 6, 5, tzinfo=UTC)


@pytest.fixture(scope="module", params=["posts.csv", "posts.xlsx"])
def read(request, tmp_path_factory):
    """The texts and times of a table, saved as CSV or by a spreadsheet."""
    path = tmp_path_factory.mktemp("tables") / request.param

    def read(lines, **options):
        if path.suffix == ".csv":
            path.write_text("\n".join(lines), "utf-8")
        else:
            book = openpyxl.Workbook()
            for line in lines:
                book.active.append(line.split(","))
            book.save(path)
        batches = list(read_texts(path, with_time=True, **options))
        return tuple([value for batch in batches for value in batch[n].to_pylist()] for n in (1, 2))

    return read


@pytest.mark.parametrize("place", [0, 1, 4, 11, 12])
def test_no_row_is_lost_wherever_sorting_put_the_header(read, place):
    lines = [f"{n},post number {n}" for n in range(12)]
    assert read([*lines[:place], "polarity,tweet", *lines[place:]])[0] == [
        line.split(",")[1] for line in lines
    ]


def test_a_row_above_the_header_that_may_be_data_is_reported_but_notes_are_not(read):
    messages = []
    assert read(["Exported,today", "id,text", "1,a"], on_reject=messages.append)[0] == [None, "a"]
    assert read(["Title", "Exported,today", "", "id,text", "1,a"])[0] == ["a"]
    assert len(messages) == 1
    assert "line 1: a row above the header" in messages[0]


@pytest.mark.parametrize("header", [[], ["n,when,what"], ["id,date,text"], ["0,1,2,3"]])
def test_a_numbered_column_is_read_whole_with_or_without_a_header(read, header):
    lines = [*header, "7,2020-03-01 14:05,first", "8,2020-03-01 14:05,second"]
    if header == ["0,1,2,3"]:
        assert read(lines, text_column="2")[0] == ["first", "second"]  # a name comes before a number
    else:
        assert read(lines, text_column="3", date_column="2") == (["first", "second"], [MOMENT] * 2)


def test_a_table_with_no_header_is_dated_by_its_only_column_of_dates(read):
    lines = [
        "1467810369,Sun Mar 01 06:05:00 UTC 2020,first",
        "1467810672,Sun Mar 01 06:05:00 UTC 2020,second",
    ]
    assert read(lines, text_column="3") == (["first", "second"], [MOMENT] * 2)
    with pytest.raises(UserError, match="name or number with --text-column"):
        read(lines)


def test_a_header_one_name_short_keeps_the_texts_and_their_times(read):
    rows = ["7,first,,x,2020-03-01 14:05", "8,second,,y,2020-03-01 14:05"]
    assert read(["id,text,tool,date", *rows]) == (["first", "second"], [MOMENT] * 2)


def test_a_text_that_a_short_header_may_have_shifted_is_asked_for(read):
    lines = ["id,text,likes", "7,ann,the real post,3", "8,bob,another post,4"]
    with pytest.raises(UserError, match="column 2 or 3"):
        read(lines)
    assert read(lines, text_column="3")[0] == ["the real post", "another post"]


def test_r_writes_no_name_above_its_row_numbers(tmp_path):
    (path := tmp_path / "r.tsv").write_text('"user"\t"text"\n"1"\t"ann"\t"first"\n"2"\t"bob"\t"second"\n')
    assert next(read_texts(path))[1].to_pylist() == ["first", "second"]


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("日期,时间", "2020/3/1,14:05"),
        ("发布时间,发布日期", "下午2:05:00,2020年3月1日"),
        ("date,time", "2020-03-01 00:00:00,2:05 PM"),
        ("date,time", "2020-03-01,2020-03-01 14:05"),
        ("date,time", "43891,14:05"),
        ("Datum,Uhrzeit,time zone", "01.03.2020,07:05,Europe/Berlin"),
        ("created_at,timezone", "2020-03-01 01:05,-500"),
    ],
)
def test_a_day_a_clock_and_a_zone_in_separate_columns_are_one_time(read, names, values):
    assert read([f"text,{names}", f"a,{values}"])[1] == [MOMENT]


def test_a_first_row_with_a_missing_number_is_not_a_header(read):
    assert read(["NaN,first", "8,second", "9,third"], text_column="2")[0] == ["first", "second", "third"]
    assert read(["7,first, 2", "8,second, 5"], text_column="2")[0] == ["first", "second"]
