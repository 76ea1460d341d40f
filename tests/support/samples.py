"""Synthetic documents, in files and in a database."""

import json

from bmm import synthetic
from monitor.files.importing import Importer
from monitor.files.synthetic import rows

EVENTS = [event.name for event in synthetic.events(3)]


def sample(n, *, labelled=True, seed=0, **options):
    """Rows of three events and background. Each seed has ids of its own."""
    drawn = list(rows(n, n_events=len(EVENTS), seed=seed, **options))
    for row in drawn:
        row.label = row.label if labelled else None
    return drawn


def load(db, sampled, actor="importer"):
    importer = Importer(db, actor, report=print)
    importer.take(sampled)
    return importer.counts


def write(path, sampled):
    """JSON Lines, with the images beside it."""
    with path.open("w") as file:
        for row in sampled:
            record = json.loads(row.document.encode()) | {"label": row.label}
            if row.image:
                record["image"] = f"{row.document.id}.jpg"
                (path.parent / record["image"]).write_bytes(row.image.data)
            print(json.dumps(record), file=file)
    return path
