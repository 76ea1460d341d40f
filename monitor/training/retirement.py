"""Retiring models: their files and the words that they learned go, and their scores stay."""

from monitor.store import Tx
from monitor.store.models import models
from monitor.store.operations import audit


def retire_oldest(tx: Tx, keep: int) -> int:
    """Keep the newest, besides the live model and the one a rollback would go to. Returns how many went."""
    live = models.live(tx)
    spared = {live.id, models.forerunner(tx, live.id)} if live else set()
    old = [model for model in models.with_files(tx)[keep:] if model.id not in spared]
    for model in old:
        models.retire(tx, model)
    return len(old)


def retire_tainted(tx: Tx, *, live_too: bool) -> None:
    """Those that trained on forgotten documents. The live one gives way to an older one, if there is one."""
    live = models.live(tx)
    for model in models.with_files(tx):
        is_live = live and live.id == model.id
        if model.tainted and (live_too or not is_live):
            models.retire(tx, model)
            summary = f"Model {model.id} had trained on documents that were forgotten"
            if is_live:
                fallback = models.forerunner(tx, model.id)
                models.activate(tx, fallback or model.id)  # any new activation makes the workers look again
                summary += f"; model {fallback} serves instead" if fallback else "; no other can serve"
            audit.record(tx, audit.SERVICE, "model retired", summary)
