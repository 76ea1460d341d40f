"""The commands, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import samples
from tests.support.cli import Monitor


@pytest.fixture
def monitor(tmp_path):
    return Monitor(tmp_path / "home")


def test_commands_that_need_no_model_load_no_heavy_library(tmp_path):
    script = """if True:
        import sys
        from monitor.cli import app
        for command in (["--help"], ["status"], ["events", "list"], ["models", "list"], ["export"]):
            app(command, standalone_mode=False)
        sys.exit(", ".join({"numba", "scipy", "sklearn", "cv2", "faust", "fastapi"} & sys.modules.keys()) or 0)
    """
    done = subprocess.run(
        [sys.executable, "-c", script], env={"MONITOR_HOME": tmp_path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_from_a_labelled_file_to_results(monitor, tmp_path):
    train = samples.write(tmp_path / "train.jsonl", samples.sample(200, images=0.2))
    test = samples.write(tmp_path / "test.jsonl", samples.sample(100, seed=1, images=0.2))
    assert "There is no model yet" in monitor("classify", test, status=1).stderr
    assert "200 new" in monitor("import", train).stderr
    assert "Model 1 is live" in monitor("retrain").stdout
    assert monitor.json("evaluate", test)["macro_f1"] > 0.85

    trial = monitor.lines("classify", test, "--reasons")
    assert sum(bool(each["words"]) for each in trial if each["event"] != "none") > 30
    assert monitor.json("status")["documents"] == 200
    monitor("import", samples.write(test, samples.sample(100, seed=1, images=0.2, labelled=False)))
    monitor("run", "--until-idle")
    stored = monitor.lines("export")[200:]
    assert [(each["event"], each["probability"]) for each in stored] == [(e["event"], e["probability"]) for e in trial]

    assert all(topic["words"] and topic["documents"] for topic in monitor.json("topics"))
    assert "Round errors" in monitor("models", "show").stdout
    assert "Model 2" in monitor("retrain", "--preset", "paper").stdout
    assert [each["preset"] for each in monitor.json("models", "list")] == ["paper", "default"]


def test_a_bad_row_or_image_costs_nothing_else(monitor, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    file = samples.write(tmp_path / "rows.jsonl", samples.sample(60))
    with file.open("a") as rows:
        print("{oops", json.dumps({"id": "b", "title": "text", "image": "broken.jpg"}), sep="\n", file=rows)
    complaints = monitor("import", file, status=1).stderr
    assert "line 61" in complaints
    assert "61 new" in complaints
    monitor("run", "--until-idle")
    last = monitor.lines("export")[-1]
    assert (last["id"], last["basis"], last["image_state"]) == ("b", "model", "failed")
    assert last["image_error"]


def test_a_sheet_labels_stored_documents_and_keeps_their_text(monitor):
    monitor("import", "-", "--source", "archive", stdin='{"id": 7, "title": "Flood"}\n')
    monitor("events", "add", "flood", "--query", "flood")
    assert "no stored document" in monitor("import", "-", stdin="ID;Label\n7;Flood \n8;flood\n", status=1).stderr
    assert [(each["title"], each["label"]) for each in monitor.lines("export")] == [("Flood", "flood")]


def test_a_terminal_gets_no_control_characters(monitor):
    monitor("import", "-", stdin=json.dumps({"id": "1", "title": "volcano \x1b[2J [bold]x"}))
    preview = monitor("events", "add", "eruption", "--query", "volcano").stdout
    assert "[bold]x" in preview
    assert "\x1b" not in preview


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["status"], {"kafka_server": "a"}, "MONITOR_KAFKA_SERVER. Did you mean kafka_servers?"),
        (["status"], {"port": "eighty"}, "Bad setting port"),
        (["status"], {"database_url": "mysql://a:secret@b/c"}, "database_url must look like"),
        (["status"], {"database_url": "postgresql://a:secret@127.0.0.1:1/c"}, "the database failed"),
        (["label", "1", "none"], {}, "There is no document '1'"),
        (["export", "--since", "soon"], {}, "Cannot read the time 'soon'"),
        (["models", "rollback"], {}, "No model is live yet"),
        (["retrain"], {}, "No model was trained"),
    ],
)
def test_a_mistake_gets_a_plain_message(monitor, arguments, settings, cause):
    message = monitor(*arguments, status=1, **settings).stderr
    assert cause in message
    assert "Traceback" not in message
    assert "secret" not in message


def test_a_variable_overrides_the_settings_file(monitor, tmp_path):
    monitor.home.mkdir()
    (monitor.home / "monitor.toml").write_text(f"database_url = 'sqlite:///{tmp_path}/written.db'")
    assert monitor.json("status")["database"].endswith("written.db")
    assert "given.db" in monitor("status", database_url=f"sqlite:///{tmp_path}/given.db").stdout


@pytest.mark.parametrize(("folder", "least"), [("crises", 0.98), ("photos", 0.9)])  # one photo moves it by 0.01
def test_accuracy_on_public_data(monitor, shared_data, tmp_path, folder, least):
    files = [shared_data / folder / f"{half}.jsonl" for half in ("train", "test")]
    if folder == "crises":  # the closed task
        for at, file in enumerate(files):
            files[at] = tmp_path / file.name
            with file.open() as rows:
                files[at].write_text("".join(row for row in rows if json.loads(row)["label"] != "none"))
    monitor("import", files[0])
    monitor("retrain")
    assert monitor.json("evaluate", files[1])["macro_f1"] >= least


@pytest.mark.parametrize("command", [["status"], ["export", "--format", "csv"]])
def test_a_full_disk_is_named_without_a_traceback(monitor, command):
    arguments, environment = monitor._command(command, {})
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(arguments, env=environment, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: [Errno 28] No space left on device\n")
