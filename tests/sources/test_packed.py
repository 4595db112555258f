import bz2
import gzip
import lzma
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files import opening, parquet
from emolex_tasks.sources.files.tables import read_texts

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def long_window(data):
    """As Reddit's dumps are written."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": long_window}


def texts_in(path):
    return [text for _, texts in read_texts(path) for text in texts.to_pylist()]


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_is_read_unless_it_is_cut_or_too_large(tmp_path, monkeypatch, suffix):
    path, pack = tmp_path / f"posts.{suffix}", PACKERS[suffix]
    path.write_bytes(pack(b'{"text": "a"}\n') + pack(b'{"text": "b"}\n'))
    assert texts_in(path) == ["a", "b"]
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(UserError, match="damaged or incomplete"):
        texts_in(path)
    monkeypatch.setattr(opening, "MAX_UNPACKED_BYTES", 10_000)
    path.write_bytes(pack(b"a\n" * 500_000))
    with pytest.raises(UserError, match="unpacks to over"):
        texts_in(path)


def repeated(size, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, rows), ["a" * size])


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(("size", "rows"), [(80_000, 65_000), (5_000_000, 1_000)])
def test_a_small_parquet_file_of_five_gigabytes_is_refused_unexpanded(tmp_path, size, rows, is_nested):
    column = (
        pa.StructArray.from_arrays([repeated(size, rows)], ["text"]) if is_nested else repeated(size, rows)
    )
    pq.write_table(
        pa.table({"text": column}), path := tmp_path / "a.parquet", compression="zstd", store_schema=False
    )
    assert path.stat().st_size < 1000
    with pytest.raises(UserError, match="expands to over 1,024 MB"):
        texts_in(path)


@pytest.mark.parametrize("written", [{}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}])
def test_long_repeated_texts_come_in_small_batches(tmp_path, monkeypatch, written):
    monkeypatch.setattr(parquet, "BATCH_BYTES", 10_000)
    pq.write_table(pa.table({"text": ["a" * 1000] * 25}), path := tmp_path / "a.parquet", **written)
    sizes = [len(texts) for _, texts in read_texts(path)]
    assert sum(sizes) == 25
    assert max(sizes) <= 10


def test_a_workbook_that_repeats_one_long_text_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", *["a" * 30_000] * 100])
    assert len(texts_in(path)) == 100
    monkeypatch.setattr(opening, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(UserError, match="holds over 2 MB of text"):
        texts_in(path)
