import contextlib
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.documents import fields
from monitor.documents.document import Document, InvalidDocument, as_post, decode_document, parse_document
from monitor.documents.fields import event_name
from monitor.documents.json_rows import MAX_NESTING, MAX_ROW_BYTES

any_text = st.text(st.characters(), max_size=20) | st.sampled_from(["\x00", "\ud83d", "e\x00\u0301", "2013-04-15"])
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=4,
)


def test_text_is_normalised_and_other_keys_are_ignored():
    document = decode_document(rb'{"id": 17.0, "title": "Cafe\u0301\u0000 \ud83d", "label": "x", "image": "a.jpg"}')
    assert document == Document(source="import", id="17", title="Café \ufffd")


def test_a_pile_of_accents_is_not_sorted():
    pile = "a" + "\u0301\u0316" * 1000
    assert parse_document({"id": "1", "title": pile}).title == pile


def test_a_record_keeps_its_own_source():
    assert parse_document({"id": "1", "source": "feed"}, "archive").source == "feed"
    assert parse_document({"id": "1", "source": None}, "archive").source == "archive"


@pytest.mark.parametrize("tags", [["new york", "sandy"], "new york, sandy", "new york;sandy;", '"new york" sandy'])
def test_tags_are_a_list_or_a_string(tags):
    assert parse_document({"id": "1", "tags": tags}).tags == ("new york", "sandy")


@pytest.mark.parametrize("time", ["2013-04-15T14:49:00-04:00", "2013-04-15 18:49", 1366051740, "1366051740000"])
def test_upload_times_become_utc(time):
    document = parse_document({"id": "1", "uploaded_at": time})
    assert document.uploaded_at.isoformat() == "2013-04-15T18:49:00+00:00"
    assert as_post(document).uploaded_at == 1366051740


def test_capture_times_keep_the_cameras_clock():
    assert parse_document({"id": "1", "taken_at": "2013-04-15T14:49-04:00"}).taken_at == datetime(2013, 4, 15, 14, 49)
    assert parse_document({"id": "1", "taken_at": "0000-00-00 00:00:00"}).taken_at is None


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (None, "empty"),
        (b"\xff\xfe", "not UTF-8"),
        (b'{"id": "1"', "ends too early"),
        (b'{"id": "1"} x', "followed by"),
        (b"[1]", "expected an object"),
        (b'{"id": " "}', "id is missing"),
        (b'{"id": true}', "id must be text"),
        (b'{"id": 3.2e17}', "lost digits"),
        (b'{"id": "a\\nb"}', "line break"),
        (b'{"id": "1", "id": "2"}', "'id' appears twice"),
        (b'{"id": "1", "latitude": 91, "longitude": 0}', "latitude 91 is out of range"),
        (b'{"id": "1", "latitude": 9}', "longitude is missing"),
        (b'{"id": "1", "taken_at": 20130415}', "not a time"),
        (b'{"id": "1", "taken_at": false}', "must be a time"),
        (b'{"id": "1", "uploaded_at": "9998-12-31T23:00-05:00"}', "year 9999"),
        (b'{"id": "1", "image_hash": "../x"}', "image_hash"),
        pytest.param(b'{"id": "%s"}' % (b"1" * 257), "limit of 256", id="long id"),
        pytest.param(b'{"id": "1", "tags": "%s"}' % (b"a " * 257), "more tags than", id="many tags"),
        pytest.param(b" " * (MAX_ROW_BYTES + 1), "limit of 1 MiB", id="large"),
        pytest.param(b"[" * 100_000, "nested deeper", id="deep"),
    ],
)
def test_a_bad_message_names_its_cause(message, cause):
    with pytest.raises(InvalidDocument, match=cause):
        decode_document(message)


def test_the_nesting_limit_is_exact():
    def nested(depth):
        return b'{"id": "1", "other": %s}' % (b"[" * (depth - 1) + b"]" * (depth - 1))

    assert decode_document(nested(MAX_NESTING)).id == "1"
    with pytest.raises(InvalidDocument, match="nested deeper"):
        decode_document(nested(MAX_NESTING + 1))


def test_the_largest_document_fits_a_kafka_message():
    name, line = "\U0001f600" * fields.MAX_NAME_LENGTH, "\x01" * fields.MAX_LINE_LENGTH
    document = Document(
        id=name,
        owner=name,
        description="\x01" * fields.MAX_TEXT_LENGTH,
        tags=["\x01" * fields.MAX_NAME_LENGTH] * fields.MAX_TAGS,
        **dict.fromkeys(["title", "image_url", "page_url", "license"], line),
    )
    assert len(document.encode()) < 950_000
    assert decode_document(document.encode()) == document


@pytest.mark.parametrize("field", Document.model_fields)
@given(value=any_json | st.datetimes(timezones=st.none() | st.just(UTC)).map(datetime.isoformat))
def test_any_value_is_refused_on_one_line_or_survives_encoding(field, value):
    message = json.dumps({"id": "1", "latitude": 1, "longitude": 2, field: value}).encode()
    try:
        document = decode_document(message)
    except InvalidDocument as error:
        assert str(error).isprintable()
    else:
        assert decode_document(document.encode()) == document
        assert "\x00" not in document.title + document.description + "".join(document.tags)


@given(st.integers(0, 60), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_message_raises_nothing_else(start, length, noise):
    message = b'{"id": "1", "tags": ["a"], "taken_at": "2013-04-15T14:49:00"}'
    with contextlib.suppress(InvalidDocument):
        assert decode_document(message[:start] + noise + message[start + length :]).id


@pytest.mark.parametrize("name", ["Boston ", "BOSTON", "\u00a0boston\u200b", "Ｂｏｓｔｏｎ", "Boston."])
def test_spellings_of_one_event(name):
    assert event_name(name) == "boston"


@pytest.mark.parametrize("name", ["", " \t", "a\x1bb", "x" * 101])
def test_unusable_event_names(name):
    with pytest.raises(ValueError):
        event_name(name)


@given(any_text)
def test_an_event_name_is_its_own_spelling(text):
    try:
        name = event_name(text)
    except ValueError:
        return
    assert event_name(name) == name
