import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.documents.document import Document, InvalidDocument
from monitor.errors import UserError
from monitor.sources.flickr.records import document_from_photo
from tests.support.files import ids, read_all, read_content

PHOTO = {
    "id": 42,
    "owner": "1@N01",
    "secret": "s",
    "server": "1",
    "title": "Fish &amp; chips",
    "description": {"_content": "At <b>noon</b>"},
    "tags": "harbour uploaded:by=phone lunch",
    "datetaken": "2013-04-15 14:49:00",
    "datetakenunknown": "0",
    "datetakengranularity": 0,
    "dateupload": "1366051740",
    "lastupdate": 1366051800,
    "latitude": "42.5",
    "longitude": "-71.25",
    "accuracy": "16",
    "license": "4",
    "url_s": "https://example.org/s.jpg",
    "url_m": "https://example.org/m.jpg",
}


def test_a_search_record():
    assert document_from_photo(PHOTO) == Document(
        source="flickr",
        id="42",
        title="Fish & chips",
        description="At noon",
        tags=("harbour", "lunch"),
        owner="1@N01",
        taken_at=datetime(2013, 4, 15, 14, 49),
        uploaded_at=datetime(2013, 4, 15, 18, 49, tzinfo=UTC),
        updated_at=datetime(2013, 4, 15, 18, 50, tzinfo=UTC),
        latitude=42.5,
        longitude=-71.25,
        image_url="https://example.org/m.jpg",
        page_url="https://www.flickr.com/photos/1@N01/42/",
        license="CC BY 2.0",
    )


@pytest.mark.parametrize(
    ("change", "field", "value"),
    [
        ({"datetakenunknown": "1"}, "taken_at", None),
        ({"datetakengranularity": "6"}, "taken_at", None),
        ({"datetaken": "0000-01-01 00:00:00"}, "taken_at", None),
        ({"datetaken": "2013-00-00 00:00:00"}, "taken_at", None),
        ({"latitude": 0, "longitude": "0"}, "latitude", None),
        ({"accuracy": 0}, "longitude", None),
        ({"latitude": 0}, "latitude", 0),
        ({"license": 0}, "license", "All Rights Reserved"),
        ({"license": "99"}, "license", "Flickr licence 99"),
        ({"title": 1984}, "title", "1984"),
        ({"title": "x" * 5000}, "title", "x" * 4096),
    ],
    ids=lambda value: str(value)[:30],
)
def test_flickrs_oddities(change, field, value):
    assert getattr(document_from_photo(PHOTO | change), field) == value


@given(
    st.sampled_from([*PHOTO, "dates"]),
    st.none() | st.floats() | st.text(max_size=5) | st.lists(st.integers(), max_size=1) | st.just({"tag": 1}),
)
def test_a_malformed_record_raises_nothing_else(key, value):
    try:
        assert document_from_photo(PHOTO | {key: value}).source == "flickr"
    except InvalidDocument as error:
        assert str(error)


PAGE = {"photos": {"page": 1, "photo": [PHOTO, PHOTO | {"id": 43}]}, "stat": "ok"}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(PAGE),
        json.dumps([PAGE], indent=1),
        f"jsonFlickrApi({json.dumps(PAGE)})",
        "\n".join(map(json.dumps, PAGE["photos"]["photo"])),
        "\n".join(json.dumps({"stat": "ok", "photos": {"photo": [photo]}}) for photo in PAGE["photos"]["photo"]),
    ],
    ids=["reply", "array of replies", "callback", "photos", "a reply a line"],
)
def test_saved_json_replies(tmp_path, content):
    rows, faults = read_content(tmp_path, content, "reply.json")
    assert (ids(rows), rows[0].document, faults) == (["42", "43"], document_from_photo(PHOTO), [])


def test_an_album_names_the_owner_of_its_photos(tmp_path):
    [row], _ = read_content(tmp_path, '<rsp stat="ok"><photoset owner="1@N01"><photo id="4"/></photoset></rsp>')
    assert row.document.page_url == "https://www.flickr.com/photos/1@N01/4/"


@pytest.mark.parametrize(("name", "count"), [("search_openverse.json", 30), ("search_paginated_0.xml", 100)])
def test_recorded_searches(shared_data, name, count):
    rows, faults = read_all(shared_data / "flickr-replies" / name)
    assert (len(rows), faults) == (count, [])
    assert all(row.document.image_url and "<a " not in row.document.description for row in rows)


def test_recorded_photo_details(shared_data):
    [placed], _ = read_all(shared_data / "flickr-replies" / "getinfo_geo_0.xml")
    [undated], _ = read_all(shared_data / "flickr-replies" / "getinfo_date_unknown_0.xml")
    assert (placed.document.latitude, placed.document.taken_at.year, len(placed.document.tags)) == (9.135158, 2021, 7)
    assert (undated.document.taken_at, undated.document.uploaded_at.year) == (None, 2016)


def test_a_recorded_error_is_quoted(shared_data):
    with pytest.raises(UserError, match="Invalid API Key"):
        read_all(shared_data / "flickr-replies" / "error_bad_key_0.xml")
