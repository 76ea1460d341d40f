"""The client against replies that Flickr really gave. Those recorded as XML are turned into Flickr's JSON first."""

import logging

import pytest
from defusedxml import ElementTree

from monitor.errors import UserError
from monitor.sources.flickr.api import Api, BadKey, Refused, Unavailable, check_key
from monitor.store.collection.call_budget import Share
from tests.support.collecting import settings_for
from tests.support.flickr import KEY, Reply, as_json, failure
from tests.support.needs import sqlite_only

pytestmark = sqlite_only


def as_object(element):
    value = dict(element.attrib) | ({"_content": element.text} if (element.text or "").strip() else {})
    for child in element:
        if (element.tag, child.tag) in (("photos", "photo"), ("tags", "tag")):
            value.setdefault(child.tag, []).append(as_object(child))
        else:
            value[child.tag] = as_object(child)
    return value


@pytest.fixture
def replaying(db, flickr, shared_data):
    def api(name):
        body = (shared_data / "flickr-replies" / name).read_bytes()
        if not name.endswith(".xml"):
            flickr.faults.append(Reply(body))
        elif error := (reply := as_object(ElementTree.fromstring(body))).get("err"):
            flickr.faults.append(failure(int(error["code"]), error["msg"]))
        else:
            flickr.faults.append(as_json(reply))
        return Api(db, settings_for(flickr), Share.SEARCH)

    return api


@pytest.mark.parametrize("name", ["search_openverse.json", "search_paginated_0.xml", "search_paginated_2.xml"])
def test_recorded_searches_are_read_whole(replaying, name):
    page = replaying(name).search({"text": "flower"})
    assert len(page.documents) == len(page.uploads) >= 30
    assert [int(document.uploaded_at.timestamp()) for document in page.documents] == page.uploads


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("error_201_0.xml", Unavailable),
        ("error_5xx_0.txt", Unavailable),
        ("error_invalid_xml_0.txt", Unavailable),
        ("error_bad_key_0.xml", BadKey),
        ("error_usage_0.xml", Refused),
    ],
)
def test_recorded_errors_are_never_taken_for_a_deleted_photo(replaying, name, error):
    with pytest.raises(error):
        replaying(name).photo("1")


@pytest.mark.parametrize("name", ["error_not_found_0.xml", "error_private_0.xml"])
def test_a_deleted_or_private_photo_has_no_record(replaying, name):
    assert replaying(name).photo("1") is None


def test_a_public_photo_has_its_record(replaying):
    assert replaying("getinfo_geo_0.xml").photo("52994452213")["secret"] == "443d00faf8"


def test_one_malformed_record_costs_only_itself(db, flickr):
    records = [{"id": "1", "latitude": "north", "dateupload": "1700000000"}, {"id": "2", "dateupload": "1700000001"}]
    flickr.faults.append(as_json({"photos": {"total": 2, "photo": records}, "stat": "ok"}))
    page = Api(db, settings_for(flickr), Share.SEARCH).search({"text": "flood"})
    assert ([document.id for document in page.documents], len(page.uploads)) == (["2"], 2)


def test_the_key_check(db, flickr):
    assert "public feed" in check_key(db, settings_for(flickr, flickr_api_key=None))
    assert not flickr.calls
    assert check_key(db, settings_for(flickr)) == "Flickr accepts the key."
    with pytest.raises(UserError, match="MONITOR_FLICKR_API_KEY"):
        check_key(db, settings_for(flickr, flickr_api_key="wrong"))


@pytest.mark.parametrize("reply", [Reply(f"oauth_consumer_key={KEY}", 500), failure(105, f"No service for {KEY}")])
def test_a_key_that_flickr_echoes_reaches_no_log_or_message(db, flickr, caplog, reply):
    flickr.faults.append(reply)
    with caplog.at_level(logging.WARNING), pytest.raises(UserError, match="could not be tried") as raised:
        check_key(db, settings_for(flickr))
    assert "Calls pause" in caplog.text
    assert KEY not in caplog.text + str(raised.value)
