from datetime import datetime

import pytest

from monitor.documents.document import Document
from monitor.errors import UserError
from monitor.files.reading import DateOrder
from tests.support.files import ids, lines, read_content

CLEAN = "id,title,tags,taken_at,latitude,longitude,label\n17,Café,a b,2013-04-15T14:49:00,42.5,-71.25,boston\n"
DOCUMENT = Document(
    id="17", title="Café", tags=("a", "b"), taken_at=datetime(2013, 4, 15, 14, 49), latitude=42.5, longitude=-71.25
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Photos, April\nID,2013-7\n\n" + CLEAN.replace("\n", "\n,,,,,,\n \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN + "\ufeff" + CLEAN.splitlines()[0],
        CLEAN.replace("17", "17.0").replace("boston", "Boston "),
        CLEAN.replace("a b", "\"['a', 'b']\""),
        CLEAN.replace("42.5,-71.25", "42°30'N,71.25 W"),
        CLEAN.replace("-71", "−71"),
        "Label,Lng,Lat (deg),Date Taken,KEYWORDS,Notes,Title ,Photo ID\nboston,-71.25,42.5,41379.617361,a;b,,Café,17",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    [row], faults = read_content(tmp_path, content)
    assert (row.document, row.label, row.label_only, faults) == (DOCUMENT, "boston", False, [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_not_guessed(tmp_path, encoding):
    try:
        rows, [problem] = read_content(tmp_path, CLEAN.encode(encoding))
    except UserError as error:
        rows, problem = [], error
    assert not rows and "--encoding" in str(problem)
    assert read_content(tmp_path, CLEAN.encode(encoding), encoding=encoding)[0][0].document == DOCUMENT


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,Hello, world,", "put quotes around"),
        ("2,cut short", "has 2 cells"),
        ('2,"never closed,x', "quoted cell"),
        ('2,"Strong" banner,x', "quoted cell"),
        ("3.24E+17,a,x", "rounded by a spreadsheet"),
        ("Total,,", "totals"),
        (",a,x", "id is missing"),
        ("2,a," + "x" * 101, "label"),
    ],
)
def test_a_bad_row_is_reported_with_its_line_and_the_others_are_kept(tmp_path, row, cause):
    rows, faults = read_content(tmp_path, f'id,title,label\n1,"two\nlines",x\n{row}\n3,c,x\n4,"d",x\n')
    assert (ids(rows), lines(faults)) == (["1", "3", "4"], [4])
    assert cause in faults[0].cause


def test_a_quote_in_unquoted_tsv_is_text(tmp_path):
    rows, _ = read_content(tmp_path, 'id\ttext\n1\t"Stay safe\n2\t"Strong" banner\n3\tok\n')
    assert [row.document.description for row in rows] == ['"Stay safe', '"Strong" banner', "ok"]


def test_marks_for_no_value(tmp_path):
    [row], _ = read_content(tmp_path, "id,title,taken_at,latitude,longitude,label\n007,NA,NA,#N/A,NaN,n/a")
    assert (row.document, row.label) == (Document(id="007", title="NA"), None)


def test_a_sheet_of_labels_passes_over_rows_without_one(tmp_path):
    rows, faults = read_content(tmp_path, "ID;Label;Notes\n1;Boston;sure\n2;;\n3;None;\n", source="flickr")
    assert [(row.document.source, row.label, row.label_only) for row in rows] == [
        ("flickr", "boston", True),
        ("flickr", "none", True),
    ]
    assert not faults


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("number,title\n1,a", {}, "--column id=NAME"),
        ("id,message\n1,a", {}, "--column description=NAME"),
        ("id,message,taken_at,label\n1,a,,x", {}, "--column description=NAME"),
        ("id,event\n1,a", {}, "--column label=NAME"),
        ("id,title,title\n1,a,b", {}, "all stand for title"),
        ("id,title\n1,a", {"columns": {"label": "event"}}, "no column 'event'"),
        ("id,title\n1,a", {"columns": {"name": "title"}}, "not a field"),
        ("id,title\n1,a", {"encoding": "klingon"}, "not a known encoding"),
        ("id,title\n1,a", {"folder_labels": True}, "needs a folder"),
        ("\n \n", {}, "empty"),
        (b"PK\x03\x04rest", {}, "save the sheet as CSV"),
    ],
)
def test_a_refusal_names_what_settles_it(tmp_path, content, options, message):
    with pytest.raises(UserError, match=message):
        read_content(tmp_path, content, **options)


def test_columns_can_be_named(tmp_path):
    columns = {"id": "number", "description": "Title", "label": "event"}
    [row], _ = read_content(tmp_path, "Number,title,event\n1,a,b", columns=columns)
    assert (row.document, row.label) == (Document(id="1", description="a"), "b")


def upload_times(folder, *times, **options):
    table = "id;title;uploaded_at\n" + "".join(f"{number};a;{time}\n" for number, time in enumerate(times))
    rows, faults = read_content(folder, table, **options)
    return [f"{row.document.uploaded_at:%Y-%m-%d %H:%M}" for row in rows], faults


@pytest.mark.parametrize(
    "time",
    [
        "15/04/2013 14:49",
        "4/15/13 2:49 PM",
        "15.04.2013, 14:49:00",
        "2013/4/15 14:49",
        "2013:04:15 14:49:00",
        "2013-04-15 14:49:00 UTC",
        "15-Apr-13 14:49",
        "April 15th, 2013 at 2:49pm",
        "Mon Apr 15 14:49:00 +0000 2013",
        "Mon Apr 15 2013 10:49:00 GMT-0400 (Eastern Daylight Time)",
        "41379,617361",
        "1366037340",
    ],
)
def test_spellings_of_a_time(tmp_path, time):
    assert upload_times(tmp_path, time) == (["2013-04-15 14:49"], [])


@pytest.mark.parametrize(
    "time",
    ["2013", "April 2013", "15 April", "14:49", "31/02/2013", "2013-13-04 9:00 am", "13-04-15", "2013-04-15 9:00 CST"],
)
def test_part_of_a_time_is_not_filled_in(tmp_path, time):
    times, [fault] = upload_times(tmp_path, time)
    assert not times and fault.cause.startswith(f"uploaded_at {time!r} is not a time")


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    with pytest.raises(UserError, match=r"line 3: the date '03/04/2013'.*--date-order"):
        upload_times(tmp_path, "04/04/2013", "03/04/2013")
    assert upload_times(tmp_path, "03/04/2013", date_order=DateOrder.DAY_FIRST)[0] == ["2013-04-03 00:00"]
    assert upload_times(tmp_path, "03/04/2013", date_order=DateOrder.MONTH_FIRST)[0] == ["2013-03-04 00:00"]


def test_a_later_date_shows_the_order_and_one_against_it_is_reported(tmp_path):
    times, faults = upload_times(tmp_path, "03/04/2013", "15/04/2013", "04/16/2013", "05/04/2013")
    assert times == ["2013-04-03 00:00", "2013-04-15 00:00", "2013-04-05 00:00"]
    assert lines(faults) == [4]
