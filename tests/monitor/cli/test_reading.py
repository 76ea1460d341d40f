import pytest

from monitor.cli.reading import Reader
from monitor.errors import UserError
from tests.support.files import ids


def reader(*columns):
    return Reader(None, "utf-8", None, list(columns), folder_labels=False)


def test_a_refused_file_stops_no_other(tmp_path, capsys):
    (tmp_path / "good.csv").write_text("id,title\n1,a\n,b\n")
    reading = reader()
    assert ids(reading.rows([tmp_path / "gone.csv", tmp_path / "good.csv"])) == ["1"]
    assert capsys.readouterr().err.splitlines() == [
        f"{tmp_path}/gone.csv: No such file or directory",
        f"{tmp_path}/good.csv, line 3: id is missing",
    ]
    with pytest.raises(UserError, match=r"1 file and 1 row could not be used.*gone\.csv"):
        reading.finish()


def test_a_sheet_of_labels_is_not_taken_for_documents(tmp_path):
    (tmp_path / "posts.csv").write_text("id,message,label\n1,High water,flood\n")
    with pytest.raises(UserError, match="--column description=NAME"):
        list(reader().documents([tmp_path / "posts.csv"]))
    [row] = reader("Description=Message").documents([tmp_path / "posts.csv"])
    assert row.document.description == "High water"


def test_a_malformed_column_option():
    with pytest.raises(UserError, match="FIELD=NAME"):
        reader("message")
