"""Commands on models: retrain, topics, and `monitor models`."""

import time
from typing import Annotated, Literal

import typer

from monitor.cli import session
from monitor.cli.output import AsJson, excerpt, progress, remark, say, show_json, show_list, show_scores, show_table
from monitor.errors import UserError

app = typer.Typer(help="List model versions, and choose the live one.", no_args_is_help=True)

Version = Annotated[
    int | None, typer.Argument(help="A model's number.", show_default="the live one", min=1, max=2**31 - 1)
]


def retrain(
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="`paper` is the method as published.")
    ] = "default",
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed and data give the same model.")] = 0,
) -> None:
    """Train now, wait, and say whether the model went live and why."""
    from monitor.training import retrain as training
    from monitor.training.schedule import summary

    settings, db = session.start()
    with progress() as advance:
        while not (
            run := training.retrain(db, settings, actor=session.actor(), preset=preset, seed=seed, progress=advance)
        ):
            advance("Waiting for another retrain to end", None)
            time.sleep(0.5)
    if run.model_id is None:
        raise UserError(summary(run))
    say(summary(run))
    if run.outcome == "refused":
        remark(f"To use it all the same: monitor models activate {run.model_id}")


def topics(model: Version = None, as_json: AsJson = False) -> None:
    """Show each mined topic's top words and documents."""
    from monitor.training import versions

    with session.database().read() as tx:
        mined = versions.topics(tx, model)
    if as_json:
        show_json(
            [
                {
                    "topic": number,
                    "words": dict(topic["words"]),
                    "documents": [{"source": row.source, "id": row.id, "share": at} for row, at in topic["documents"]],
                }
                for number, topic in enumerate(mined, 1)
            ]
        )
        return
    for number, topic in enumerate(mined, 1):
        say(f"Topic {number}: " + ", ".join(f"{word} {weight:.3f}" for word, weight in topic["words"][:8]))
        for row, share in topic["documents"][:5]:
            say(f"  {share:.2f}  {row.id}  {excerpt(row)}")
        say()


@app.command("list")
def list_models(as_json: AsJson = False) -> None:
    """List the models, newest first."""
    from monitor.training import versions

    with session.database().read() as tx:
        history = versions.history(tx)
    columns = {"Model": "id", "Status": "status", "Trained": "created_at", "Preset": "preset"} | {
        "Events": lambda model: len(model["events"]),
        "Labels": lambda model: sum(model["labels"].values()),
        "Macro-F1": lambda model: model["scores"]["macro_f1"] if model["scores"] else "unvalidated",
    }
    show_list(history, as_json, columns, "There is no model yet. `monitor retrain` trains one.")


@app.command()
def show(model: Version = None, as_json: AsJson = False) -> None:
    """Show a model's decision, held-out scores and boosting rounds."""
    from monitor.training import versions

    with session.database().read() as tx:
        shown = versions.show(tx, model)
    if as_json:
        show_json(shown)
        return
    labels = sum(shown["labels"].values())
    learned = f"{labels:,} labels, {shown['weak_labels']:,} adopted, {shown['unlabelled']:,} unlabelled"
    facts = {
        "Model": f"{shown['id']} ({shown['status']})",
        "Decision": shown["reason"],
        "Trained": shown["created_at"],
        "Settings": f"preset {shown['preset']}, seed {shown['seed']}",
        "Learned from": f"{learned}, in {shown['seconds']:.1f} s",
        "Events": ", ".join(shown["events"]),
        "Round errors": " ".join(f"{error:.3f}" for error in shown["round_errors"]),
    }
    show_table(None, facts.items())
    if shown["scores"]:
        say(f"\nOn {shown['held_out']:,} held-out labels:")
        show_scores(shown["scores"])


@app.command()
def activate(model: Annotated[int, typer.Argument(help="A model's number.", min=1, max=2**31 - 1)]) -> None:
    """Make a model the live one, even if it was refused. Running workers switch by themselves."""
    from monitor.training import versions

    versions.activate(session.database(), model, session.actor())
    say(f"Model {model} is live.")


@app.command()
def rollback() -> None:
    """Go back to the model that served before the live one."""
    from monitor.training import versions

    say(f"Model {versions.rollback(session.database(), session.actor())} is live.")
