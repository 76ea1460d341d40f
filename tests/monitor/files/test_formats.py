"""JSON, XML, gzip and standard input, and what holds for every format."""

import csv
import gzip
import io
import json
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.documents.document import Document, parse_document
from monitor.documents.json_rows import MAX_ROW_BYTES
from monitor.errors import UserError
from monitor.files.reading import ReadOptions, Row, read
from monitor.files.reading.reader import MAX_FAULTS_IN_A_ROW
from tests.support.files import ids, lines, read_all, read_content


def as_csv(records):
    table = io.StringIO()
    csv.writer(table).writerows([("id", "title"), *((record["id"], record["title"]) for record in records)])
    return table.getvalue()


def as_xml(records):
    photos = (f'<photo id="{record["id"]}"><title>{escape(record["title"])}</title></photo>\n' for record in records)
    return f"<photos>\n{''.join(photos)}</photos>"


WRITERS = {
    "lines": lambda records: "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "indented objects": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "csv": as_csv,
    "xml": as_xml,
}
each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def numbered(count, title="High water"):
    return [{"id": str(number), "title": title} for number in range(count)]


@each_format
@given(
    titles=st.lists(st.text('aé雨 ,;|"[]{}<&\\\n\t\u2028', max_size=12), min_size=1, max_size=4), zipped=st.booleans()
)
def test_every_format_gives_the_same_documents_whatever_the_file_is_called(tmp_path_factory, write, titles, zipped):
    records = [{"id": str(number), "title": title.strip()} for number, title in enumerate(titles)]
    content = write(records).encode()
    rows, faults = read_content(tmp_path_factory.getbasetemp(), gzip.compress(content) if zipped else content, "data")
    assert ([row.document for row in rows], faults) == ([parse_document(record) for record in records], [])


@each_format
@given(
    start=st.integers(0, 150), length=st.integers(0, 9), noise=st.binary(max_size=3) | st.sampled_from([b'"', b"\n"])
)
def test_damage_never_crashes_the_reader_or_loses_rows_in_silence(tmp_path_factory, write, start, length, noise):
    content = write(numbered(30)).encode()
    try:
        rows, faults = read_content(tmp_path_factory.getbasetemp(), content[:start] + noise + content[start + length :])
    except UserError as error:
        assert "posts.csv" in str(error)
    else:
        assert faults or len(rows) >= 28  # The damage itself can span two rows.


@each_format
def test_memory_does_not_grow_with_the_file(tmp_path, write):
    def peak(count):
        (tmp_path / "data").write_text(write(numbered(count, "x" * 4000)))
        tracemalloc.start()
        try:
            assert sum(isinstance(row, Row) for row in read(tmp_path / "data", ReadOptions())) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < peak(1000) + 2 * MAX_ROW_BYTES


@each_format
def test_a_cut_gzip_keeps_its_first_rows_and_says_so(tmp_path, write):
    packed = gzip.compress(write(numbered(4000, "x" * 1000)).encode())
    rows, [fault] = read_content(tmp_path, packed[:-100], "data.gz")
    assert len(rows) > 2000 and "damaged" in fault.cause


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"id,title\n1,a\n,b"))))
    rows, [fault] = read_all(Path("-"))
    assert (ids(rows), str(fault)) == (["1"], "standard input, line 3: id is missing")


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        read_all(tmp_path / "gone.csv")


def test_bad_json_lines_are_reported_and_the_others_kept(tmp_path):
    bad = [
        b'{"id": "x',
        b"[1]",
        b'{"title": "a"}',
        b'{"id": "\xe9"}',
        b"[" * 5000,
        b'"%s"' % (b"x" * 3 * MAX_ROW_BYTES),
    ]
    rows, faults = read_content(tmp_path, b"".join(b'%s\n\n{"id": %d}\n' % (line, n) for n, line in enumerate(bad)))
    assert (ids(rows), lines(faults)) == (list("012345"), [1, 4, 7, 10, 13, 16])
    causes = ["not valid JSON", "expected an object", "id is missing", "--encoding", "nested", "1 MiB"]
    assert [cause for cause, fault in zip(causes, faults, strict=True) if cause in fault.cause] == causes


def test_an_array_goes_on_after_a_bad_item_and_stops_at_bad_syntax(tmp_path):
    rows, faults = read_content(tmp_path, '[\n{"id": 1},\n7,\n{"id": 2},\n{"id" 3},\n{"id": 4}]')
    assert (ids(rows), lines(faults)) == (["1", "2"], [3, 5])
    assert faults[1].cause.endswith("the rest of the file was not read")


def test_an_item_may_be_cut_anywhere_by_the_readers_window(tmp_path):
    item = r'{"id": -1.5e3, "title": "\u96e8\ud83d\ude00", "a": [true, null, -Infinity]}'
    for cut in range(len(item)):
        [row], faults = read_content(tmp_path, "[" + " " * (2 * MAX_ROW_BYTES + 1 - cut) + item + "]", "a.json")
        assert (row.document, faults) == (Document(id="-1500", title="雨😀"), [])


def test_json_keys_are_matched_like_columns(tmp_path):
    content = json.dumps({"ID": 1, "Text": "a", "Taken At": "15 Apr 2013", "label": 7, "image_hash": "0" * 64})
    [row], _ = read_content(tmp_path, content)
    assert (row.document, row.label) == (Document(id="1", description="a", taken_at=datetime(2013, 4, 15)), "7")


def test_json_whose_text_has_an_unknown_key_is_refused(tmp_path):
    with pytest.raises(UserError, match="--column description=NAME"):
        read_content(tmp_path, '{"id": 1, "message": "a", "uploaded_at": 1366037340}')


def test_mediaeval_xml(tmp_path):
    rows, faults = read_content(
        tmp_path,
        """<?xml version="1.0" encoding="UTF-8"?>
        <photos>
          <photo id="5" photo_url="http://example.org/5.jpg" username="u1"
                 dateTaken="2009-05-02 21:00:00.0" dateUploaded="2009-05-03 08:00:00.0">
            <title>Encore</title><description>Live &amp; <b>loud</b></description>
            <tags><tag>main stage</tag><tag>rock</tag></tags>
            <location latitude="59.5" longitude="17.5"/>
          </photo>
          <photo id="6" dateTaken="soon"><title/></photo>
        </photos>""",
    )
    assert [row.document for row in rows] == [
        Document(
            id="5",
            title="Encore",
            description="Live & loud",
            tags=("main stage", "rock"),
            owner="u1",
            taken_at=datetime(2009, 5, 2, 21),
            uploaded_at=datetime(2009, 5, 3, 8, tzinfo=UTC),
            latitude=59.5,
            longitude=17.5,
            image_url="http://example.org/5.jpg",
        )
    ]
    assert lines(faults) == [9]


@pytest.mark.parametrize(
    ("start", "unit", "repeats", "cause"),
    [
        (b'<!DOCTYPE p [<!ENTITY a "aa">]><photos><photo id="&a;"/></photos>', b"", 0, "declares entities"),
        (b'<!DOCTYPE p [<!ENTITY a SYSTEM "other.txt">]><photos>&a;</photos>', b"", 0, "declares entities"),
        (b"<photos>", b"<a>", 1000, "nested deeper"),
        (b'<photos><photo id="', b"x" * 1024, 2048, "limit of 1 MiB"),
        (b'[{"id": ', b"[", 100_000, "nested deeper"),
        (b'[{"id": "', b"x" * 1024, 20 * 1024, "limit of 8 MiB"),
        (b'{"id": "', b"x" * 1024, 70 * 1024, "no usable row"),
        (b"[", b" " * 1024, 70 * 1024, "no usable row"),
        (b"", b"x,", 100_000, "a header is at most"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_input_past_a_limit_is_refused(tmp_path, start, unit, repeats, cause):
    with pytest.raises(UserError, match=cause):
        read_content(tmp_path, gzip.compress(start + unit * repeats, compresslevel=1), "data.json.gz" if start else "t")


@pytest.mark.parametrize("row", ["x\n", "[]"])
def test_a_file_of_nothing_but_bad_rows_is_given_up(tmp_path, row):
    _, faults = read_content(tmp_path, row * 2 * MAX_FAULTS_IN_A_ROW, "log.jsonl")
    assert len(faults) == MAX_FAULTS_IN_A_ROW + 1 and "was not read" in faults[-1].cause


@pytest.mark.parametrize(
    ("name", "count"), [("crises/unseen", 3139), ("sed2013/photos", 1857), ("flickr-background/photos", 1000)]
)
def test_public_data_reads_without_a_fault(shared_data, name, count):
    rows, faults = read_all(shared_data / f"{name}.jsonl")
    assert (len(rows), faults) == (count, [])
