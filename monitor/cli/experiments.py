"""The command that repeats the paper's experiments."""

from dataclasses import asdict, astuple
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from bmm.posts import Post
from monitor.cli import reading
from monitor.cli.output import AsJson, progress, remark, show_json, show_table
from monitor.errors import UserError


def experiments(
    train: Annotated[Path, typer.Argument(help="Labelled documents to learn from.")],
    test: Annotated[Path, typer.Argument(help="Labelled documents to score on.")],
    plots: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also plot accuracy against topics, EM steps and boosting rounds."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Each figure is the mean of so many runs.")] = 3,
    as_json: AsJson = False,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    columns: reading.Columns = None,
    folder_labels: reading.FolderLabels = False,
) -> None:
    """Compare the paper's six methods, the default and a linear SVM on your files. Stores nothing.

    Example: monitor experiments train.jsonl test.jsonl --plots figures
    """
    from bmm.experiments import Study
    from monitor import settings

    if plots:
        _prepare_to_plot(plots)
    reader = reading.Reader(None, encoding, date_order, columns, folder_labels)
    labelled = _posts(reader, train), _posts(reader, test)
    curves = []
    with progress() as advance:
        try:
            advance("Making features", None)
            study = Study(*labelled, n_seeds=seeds, encoder=settings.load().image_encoder)
            advance("Comparing the methods", None)
            results = list(study.table())
            if plots:
                advance("Measuring the curves", None)
                curves = list(study.curves())
        except ValueError as error:
            raise UserError(f"The experiments cannot run: {error}.") from error
    if as_json:
        show_json({"table": [asdict(result) for result in results], "curves": [asdict(curve) for curve in curves]})
    else:
        show_table(("Method", "Settings", "Accuracy", "Macro-F1"), map(astuple, results))
    if plots:
        from bmm.experiments.plots import save_plots

        for path in save_plots(curves, plots):
            remark(f"Wrote {path}")
    reader.finish()


def _prepare_to_plot(folder: Path) -> None:
    """Fail now, and not after the training."""
    if not find_spec("matplotlib"):
        raise UserError("--plots needs the extra `plots`: pip install 'bmm-monitor[plots]'")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def _posts(reader: reading.Reader, path: Path) -> list[tuple[Post, str | None]]:
    from monitor.documents.document import as_post

    labelled = []
    for row in reader.documents([path]):
        post = as_post(row.document)
        post.image = row.image.data if row.image else None
        labelled.append((post, row.label))
    return labelled
