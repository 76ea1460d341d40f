import codecs
import csv
import io
import itertools
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.documents.document import Document
from monitor.files.export_formats import CSV_COLUMNS, render
from tests.support.files import read_content

AWKWARD = [
    "=1+1",
    "'=1",
    "''",
    "@a",
    "-",
    "+1",
    "NA",
    "null",
    "1.0",
    "1E+5",
    "9" * 18,
    "007",
    "[a]",
    '["a"]',
    "a b",
    "id",
]
word = st.sampled_from(AWKWARD) | st.text("ab雨 ,;|'\"=-[]\\", min_size=1, max_size=6).filter(str.strip)
text = word | st.text(max_size=12) | st.text("a ='\",\t\r\n\ufeff", max_size=6)
times = st.none() | st.datetimes(datetime(1001, 1, 1), datetime(9997, 1, 1))
documents = st.builds(
    lambda position, **values: Document(latitude=position[0], longitude=position[1], **values),
    position=st.just((None, None)) | st.tuples(st.floats(-90, 90), st.floats(-180, 180)),
    source=word,
    id=word,
    title=text,
    description=text,
    tags=st.lists(text, max_size=3),
    owner=st.none() | word,
    taken_at=times,
    uploaded_at=times,
    page_url=text,
    license=text,
)


def record(document, **result):
    values = document.model_dump() | {"event": "sandy", "probability": 0.75} | result
    return {column: values.get(column) for column in CSV_COLUMNS}


def rendered(records, format):
    return b"".join(render(records, format))


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@given(
    documents=st.lists(documents, min_size=1, max_size=3), label=st.sampled_from([None, "none", "null", "=x", "-", "7"])
)
def test_an_export_imports_again_unchanged(tmp_path_factory, format, documents, label):
    content = rendered([record(document, label=label) for document in documents], format)
    rows, faults = read_content(tmp_path_factory.getbasetemp(), content, f"export.{format}")
    assert ([(row.document, row.label) for row in rows], faults) == ([(document, label) for document in documents], [])


@given(documents, text)
def test_no_csv_cell_is_a_formula(document, event):
    content = rendered([record(document, event=event)], "csv").decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(content, newline=""))
    del row["latitude"], row["longitude"]
    assert not [cell for cell in row.values() if cell.lstrip(" ").startswith(("=", "+", "-", "@"))]


def test_csv_is_as_a_spreadsheet_wants_it():
    content = rendered([record(Document(id="9" * 18, tags=["new york", "雨"], latitude=1, longitude=-71.5))], "csv")
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert content.startswith(codecs.BOM_UTF8)
    assert (row["id"], row["tags"], row["longitude"], row["owner"]) == ("'" + "9" * 18, "new york, 雨", "-71.5", "")


def test_geojson_has_longitude_first_and_keeps_documents_without_a_place():
    placed = Document(id="1", latitude=0, longitude=-71.5, uploaded_at=datetime(2013, 4, 15, tzinfo=UTC))
    first, second = json.loads(rendered([record(placed), record(Document(id="2"))], "geojson"))["features"]
    assert first["geometry"] == {"type": "Point", "coordinates": [-71.5, 0]}
    assert first["properties"]["uploaded_at"] == "2013-04-15T00:00:00+00:00"
    assert (second["geometry"], second["properties"]["id"]) == (None, "2")
    assert json.loads(rendered([], "geojson")) == {"type": "FeatureCollection", "features": []}


@pytest.mark.parametrize("format", ["csv", "jsonl", "geojson"])
def test_an_export_is_streamed(format):
    records = iter([record(Document(id="1"))] * 100)
    assert all(itertools.islice(render(records, format), 3))
    assert len(list(records)) >= 97
