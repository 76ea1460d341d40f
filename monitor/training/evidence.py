"""Sets a challenger against the live model, and gathers what the gate needs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from monitor.pipeline.posts import full_posts
from monitor.pipeline.predictor import Predictor, event_id
from monitor.store import NONE_ID, Catalogue, Database
from monitor.store.documents import documents
from monitor.store.events import labels
from monitor.store.models import models
from monitor.training import gate
from monitor.training.challenger import Challenger
from monitor.training.sampling import FEWEST_OF_AN_EVENT

MOST_NEW_LABELS = 2000


def gather(db: Database, challenger: Challenger, live: Predictor) -> gate.Evidence:
    with db.read() as tx:
        catalogue = Catalogue(tx)
        model = models.get(tx, live.model_id)
        seen = set(np.frombuffer(models.file_part(tx, model.id, "labelled"), dtype="<i8").tolist())
        history = labels.in_force(tx, [each.pk for each in challenger.held_out], as_of=model.label_mark)
        # A label that was taken back since is known to be wrong.
        standing = labels.in_force(tx, ids=[each.id for each in history if each.origin in labels.STRONG])
    earlier = {pk: catalogue[label.event_id].id for pk, label in labels.strongest(standing).items()}

    learned_from: Counter[int] = Counter()
    for name, number in model.report["labels"].items():
        learned_from[catalogue[event_id(name)].id] += number
    well_known = {event for event, number in learned_from.items() if number >= FEWEST_OF_AN_EVENT} - {NONE_ID}
    fresh = [
        each
        for each in (*challenger.training, *challenger.held_out)
        if each.label_id > model.label_mark and not each.weak and each.event_id in well_known
    ]
    fresh = fresh[:: 1 + len(fresh) // MOST_NEW_LABELS]

    answers = _answers(db, live, [each.pk for each in (*challenger.held_out, *fresh)], catalogue)
    cases = [
        gate.Case(each.event_id, earlier.get(each.pk), answers[each.pk][0], answer)
        for each, answer in zip(challenger.held_out, challenger.held_out_answers, strict=True)
        if each.pk in answers and each.pk not in seen
    ]
    opinions = [(each.event_id, *answers[each.pk]) for each in fresh if each.pk in answers]
    disputed = sum(answer in well_known and answer != label and sure >= gate.SURE for label, answer, sure in opinions)
    new_events = frozenset(challenger.predictor.event_ids(catalogue)) - frozenset(live.event_ids(catalogue))
    return gate.Evidence(cases, len(opinions), disputed, new_events, model.shortfall)


def _answers(db: Database, live: Predictor, pks: Sequence[int], catalogue: Catalogue) -> dict[int, tuple[int, float]]:
    with db.read() as tx:
        rows = documents.fetch(tx, pks)
    answers = live.answers(full_posts(db, rows, live.classifier.featurizer), catalogue)
    return {row.pk: answer for row, answer in zip(rows, answers, strict=True)}
