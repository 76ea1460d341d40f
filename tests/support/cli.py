"""The `monitor` command as a user runs it: in this process, or in its own where the process is the point."""

import gc
import io
import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from monitor import cli
from monitor.store import Database

CHECKOUT = Path(__file__).parents[2]
DAEMONS = ("demo", "ingest", "retrainer", "run", "serve", "worker")


class Monitor:
    """Keyword arguments are settings: `Monitor(home, port=8000)`."""

    def __init__(self, home, **settings):
        self.home = Path(home)
        self.settings = {"home": home, "port": 0} | settings

    def __call__(self, *arguments, status=0, stdin=None, apart=False, **settings):
        command, environment = self._command(arguments, settings)
        apart = apart or threading.current_thread() is not threading.main_thread()  # there is only one sys.stdout
        if apart or arguments[0] in DAEMONS or "MONITOR_KAFKA_SERVERS" in environment:
            done = subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True, timeout=900)
        else:
            done = _call(list(map(str, arguments)), environment, stdin)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def lines(self, *arguments):
        return [json.loads(line) for line in self(*arguments).stdout.splitlines()]

    @contextmanager
    def running(self, *arguments, **settings):
        """A process that is stopped at the end of the block. `process.log` is the file with all that it prints."""
        command, environment = self._command(arguments, settings)
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home / f"{arguments[0]}-{len(list(self.home.glob('*.log')))}.log"
        with (
            log.open("w") as output,
            subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
        ):
            process.log = log
            try:
                yield process
            finally:
                process.terminate()
                try:
                    process.wait(60)
                finally:
                    process.kill()
                    print(log.read_text())  # pytest shows it when the test fails

    def _command(self, arguments, settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MONITOR_")}
        ours = {f"MONITOR_{name.upper()}": str(value) for name, value in (self.settings | settings).items()}
        return [sys.executable, "-m", "monitor", *map(str, arguments)], inherited | ours | {"PYTHONPATH": str(CHECKOUT)}


def _call(arguments, environment, stdin):
    """`monitor.cli.main`, with all that a process would have to itself put back afterwards."""
    output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    given = io.TextIOWrapper(io.BufferedReader(io.BytesIO((stdin or "").encode())), "utf-8")
    root, ours, opening = logging.getLogger(), logging.getLogger("monitor"), Database.__init__
    with ExitStack() as stack:

        def opened(db, url):
            opening(db, url)
            stack.callback(db.close)

        stack.callback(gc.set_threshold, *gc.get_threshold())
        for logger in root, ours:
            stack.callback(logger.setLevel, logger.level)
        stack.enter_context(mock.patch.object(root, "handlers", []))
        stack.enter_context(mock.patch.object(Database, "__init__", opened))
        stack.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        stack.enter_context(mock.patch.multiple(sys, argv=["monitor", *arguments], stdin=given, stdout=output))
        stack.enter_context(mock.patch.object(sys, "stderr", errors))
        try:
            cli.main()
        except SystemExit as end:
            status = end.code
    if isinstance(status, str):
        print(status, file=errors)
        status = 1
    printed = (each.buffer.getvalue().decode().replace("\r\n", "\n") for each in (output, errors))
    return subprocess.CompletedProcess(arguments, status, *printed)
