"""One retrain, from the pool to the gate's decision, under a lease so that only one runs at a time."""

import time
from contextlib import suppress

from monitor.events import keywords
from monitor.pipeline.live_model import LiveModel
from monitor.settings import Settings
from monitor.store import Catalogue, Database, Outage, cause
from monitor.store.models import models, retrains
from monitor.store.models.retrains import Retrain
from monitor.store.operations import audit, leases
from monitor.training import evidence, gate, retirement, sampling
from monitor.training.challenger import Challenger, NothingToLearn, Progress, train


def retrain(
    db: Database,
    settings: Settings,
    *,
    actor: str = audit.SERVICE,
    preset: str = "default",
    seed: int = 0,
    progress: Progress = lambda stage, done: None,
) -> Retrain | None:
    """Returns the entry in the log of retrains, or None if another process is retraining.

    The model is stored, judged and switched to in one transaction, so a failure leaves the live one as it was.
    """
    with leases.hold(db, retrains.LEASE) as lease:
        if lease is None:
            return None
        with db.write() as tx:
            run = retrains.start(tx)
            queried = [event for event in Catalogue(tx).open if event.query]
        started = time.monotonic()
        try:
            for number, event in enumerate(queried):
                progress("Matching keywords", number / len(queried))
                keywords.refresh(db, event)
            challenger = train(db, sampling.draw(db, seed), preset, seed, settings.image_encoder, progress)
            progress("Comparing with the live model", 0.0)
            decision, file = _judge(db, challenger), challenger.file()
            featurizer = challenger.predictor.classifier.featurizer
            with db.write() as tx:
                lease.extend(tx)
                model_id = models.save(
                    tx,
                    file,
                    status="passed" if decision.promote else "refused",
                    reason=decision.reason,
                    validated=bool(challenger.held_out),
                    preset=preset,
                    seed=seed,
                    featurizer=featurizer and featurizer.version_,
                    label_mark=run.label_mark,
                    shortfall=decision.shortfall,
                    seconds=time.monotonic() - started,
                    report=challenger.report(),
                )
                if decision.promote:
                    models.activate(tx, model_id)
                retirement.retire_tainted(tx, live_too=True)
                outcome = "promoted" if decision.promote else "refused"
                audit.record(tx, actor, f"model {outcome}", f"Model {model_id} was {outcome}. {decision.reason}")
                return retrains.finish(tx, run.id, outcome, decision.reason, model_id)
        except NothingToLearn as error:
            with db.write() as tx:
                retirement.retire_tainted(tx, live_too=True)
                return retrains.finish(tx, run.id, "skipped", str(error))
        except Exception as error:  # an interrupted retrain stays marked as running, and so is due again
            with suppress(*Outage), db.write() as tx:
                retrains.finish(tx, run.id, "failed", cause(error))
            raise


def _judge(db: Database, challenger: Challenger) -> gate.Decision:
    serving = LiveModel(db).refresh()
    unvalidated = "" if challenger.held_out else " With too few labels to hold any out, it is unvalidated."
    if serving is None:
        return gate.Decision(True, "No other model was serving." + unvalidated)
    with db.read() as tx:
        if models.get(tx, serving.predictor.model_id).tainted:
            return gate.Decision(True, "The live model had trained on documents that were forgotten." + unvalidated)
    decision = gate.decide(evidence.gather(db, challenger, serving.predictor))
    return decision._replace(reason=unvalidated.strip()) if decision.promote and unvalidated else decision
