"""`monitor demo`: the real daemon on a sample, in a home of its own."""

import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import reading
from monitor.cli.output import remark, say, show_scores
from monitor.errors import UserError


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="Holds train.jsonl and test.jsonl.", show_default="a synthetic sample")
    ] = None,
    keep: Annotated[Path | None, typer.Option(help="Keep the demo's data in this new folder.")] = None,
    kafka: Annotated[str | None, typer.Option(metavar="SERVERS", help="Stream through this scratch broker.")] = None,
    stay: Annotated[
        bool | None,
        typer.Option("--stay/--exit", help="Go on serving the console afterwards.", show_default="on a terminal"),
    ] = None,
) -> None:
    """Run the real daemon on a sample: learn from one half, and classify the other as it streams in.

    It needs no key and no network, and touches neither your database nor your broker.
    """
    from monitor import logs, settings
    from monitor.runtime.demo import STEP_SECONDS, Demo, Sample, synthetic_sample
    from monitor.runtime.jobs import Job
    from monitor.runtime.roles import Service
    from monitor.store import Database
    from monitor.web.server import listen

    if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
        raise UserError(f"--keep needs a new or empty folder, and {keep} is not one.")
    reader = reading.Reader(None, "utf-8", None, None, folder_labels=False)
    if folder:
        sample = Sample(reader.rows([folder / "train.jsonl"]), list(reader.rows([folder / "test.jsonl"])), {})
    else:
        remark("Generating a synthetic sample: no place, person or picture in it is real.")
        sample = synthetic_sample()

    with tempfile.TemporaryDirectory(prefix="bmm-monitor-demo-") as scratch:
        apart = {"home": keep or Path(scratch), "database_url": None, "kafka_servers": kafka, "alert_urls": None}
        own = settings.load().model_copy(update=apart)
        logs.configure(own)
        service = Service(Database(own.database), own)
        script = Demo(service, sample)
        script.label()
        address = listen(service, console=True)
        service.classify()
        service.maintain()
        service.discover()
        service.daemon.jobs.append(Job("demo", script.step, every=STEP_SECONDS))
        shown = False

        def finished() -> bool:
            nonlocal shown
            if script.scores and not shown:
                shown = True
                say(f"\nScores on the {'streamed' if folder else 'synthetic'} documents:")
                show_scores(asdict(script.scores))
                if staying:
                    remark(f"\nThe console is at {address}. Press Ctrl-C to end the demo.")
            return shown and not staying

        staying = sys.stdin.isatty() if stay is None else stay
        service.daemon.run(until=finished)
    reader.finish()
