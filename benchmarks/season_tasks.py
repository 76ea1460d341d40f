"""What `benchmarks.season` runs: the season, harder forms of it, seasons of other events, and albums."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from benchmarks.accuracy_tasks import without
from benchmarks.report import DATA
from bmm.clocks import DAY
from bmm.posts import NONE

Document = dict[str, Any]

N_DAYS, LATE_START = 14, 6
FEWEST_IN_AN_ALBUM, LABELLED_IN_AN_ALBUM = 6, 2
HELD_OUT = "hurricane-irma", "mexico-earthquake", "new-zealand-earthquake", "sri-lanka-floods"
"""No value of the model was chosen on these events' scores."""
OCCASIONS = (
    "christmas|xmas", "halloween", "thanksgiving", "new year|nye", "july 4|4th of july|fourth of july|independence",
    "valentine", "easter", "mother'?s ?day|father'?s ?day", "dodgers|baseball|giants", "football|nfl|raiders|49ers",
    "lakers|warriors|basketball|nba", r"\bgame", r"concert|tour\b", "coachella|festival",
)  # fmt: skip
OTHER_QUERIES = {
    "alberta-floods-2013": "calgary flood",
    "boston-bombings-2013": "boston marathon bombing",
    "canada-wildfires-2016": "mcmurray fire",
    "colorado-floods-2013": "colorado flood",
    "colorado-wildfires-2012": "colorado wildfire",
    "costa-rica-earthquake-2012": '"costa rica" earthquake',
    "ecuador-earthquake-2016": "ecuador earthquake",
    "guatemala-earthquake-2012": "guatemala earthquake",
    "hurricane-harvey-2017": "hurricane harvey",
    "hurricane-maria-2017": "hurricane maria",
    "hurricane-matthew-2016": "hurricane matthew",
    "italy-earthquake-aug-2016": "italy earthquake",
    "ny-train-crash-2013": '"new york" train derailment',
    "philipinnes-floods-2012": "manila flood",
    "russia-meteor-2013": "russia meteor",
    "savar-building-collapse-2013": "bangladesh building collapse",
    "singapore-haze-2013": "singapore haze",
    "spain-train-crash-2013": "spain train crash",
    "typhoon-pablo-2012": "typhoon pablo",
    "venezuela-refinery-2012": "venezuela refinery explosion",
    "west-texas-explosion-2013": "texas explosion",
}
"""Model-chosen keywords for the events of `reports/kinds`, without those that are held out."""


@dataclass(frozen=True)
class Season:
    """`tracked` gives each event its `query`, and the day on which it is added. `steps` are ranges of days."""

    posts: list[Document]
    tracked: dict[str, dict[str, Any]]
    start: float
    steps: tuple[range, ...] = tuple(range(day, day + 1) for day in range(N_DAYS))

    def posts_of(self, step: range) -> list[Document]:
        return [post for post in self.posts if int((time_of(post) - self.start) // DAY) in step]

    def queries_by(self, step: range) -> dict[str, str]:
        return {event: each["query"] for event, each in self.tracked.items() if each["added_on_day"] <= step[-1]}


def read(name: str) -> list[Document]:
    with (DATA / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def time_of(post: Document) -> float:
    return datetime.fromisoformat(post["uploaded_at"]).timestamp()


def at(post: Document, time: float) -> Document:
    return post | {"uploaded_at": datetime.fromtimestamp(time, UTC).isoformat()}


def seasons() -> dict[str, Season]:
    posts = read("season/stream")
    tracked = json.loads((DATA / "season/tracked.json").read_text(encoding="utf-8"))
    daily, rng = Season(posts, tracked, time_of(posts[0]) // DAY * DAY), np.random.default_rng(0)
    return {
        "daily": daily,
        "archive": replace(daily, steps=(range(N_DAYS),)),
        "late": replace(daily, steps=daily.steps[LATE_START:]),
        "thin": replace(daily, posts=[post for post in posts if post["label"] != NONE or rng.random() < 0.1]),
        "bursts": replace(daily, posts=in_bursts(daily, rng)),
    }


def in_bursts(season: Season, rng: np.random.Generator) -> list[Document]:
    """The chatter about each holiday, game or concert comes within a day or so."""
    onsets = {re.compile(each, re.IGNORECASE): season.start + rng.uniform(1, N_DAYS - 0.5) * DAY for each in OCCASIONS}

    def moved(post: Document) -> Document:
        onset = next((time for about, time in onsets.items() if about.search(post["description"])), None)
        if post["label"] != NONE or onset is None:
            return post
        return at(post, min(onset + rng.exponential(DAY / 3), season.start + N_DAYS * DAY - 1))

    return sorted(map(moved, season.posts), key=time_of)


def of_other_events(season: Season, seed: int) -> Season:
    """The season's chatter with 14 events drawn from `reports/kinds`, each moved to a random day. Eight are tracked."""
    rng, by_event = np.random.default_rng(seed), defaultdict(list)
    for post in read("reports/kinds"):
        by_event[post["label"]].append(
            {key: post[key] for key in ("id", "description", "tags", "uploaded_at", "label")}
        )
    posts, tracked = [post for post in season.posts if post["label"] == NONE], {}
    for number, event in enumerate(rng.permutation(list(OTHER_QUERIES))[:14].tolist()):
        times = np.array([time_of(post) for post in by_event[event]])
        ordered, day = np.sort(times), int(rng.integers(1, 12))
        busy = np.searchsorted(ordered, ordered + DAY) - np.arange(len(times)) >= 0.06 * len(times)
        times += season.start + (day - ordered[busy.argmax()] // DAY) * DAY
        within = np.flatnonzero((times >= season.start + day * DAY) & (times < season.start + N_DAYS * DAY))
        posts += [at(by_event[event][row], times[row]) for row in rng.permutation(within)[:400]]
        if number < 8:
            tracked[event] = {"query": OTHER_QUERIES[event], "added_on_day": day}
    return replace(season, posts=sorted(posts, key=time_of), tracked=tracked)


def album_task() -> tuple[list[Document], list[Document], list[Document]]:
    """All the photos as they are imported, and with their true labels those that are labelled and scored."""
    photos, seen = read("sed2013/photos"), Counter[str]()
    sizes = Counter(photo["label"] for photo in photos)
    imported, labelled, scored = read("flickr-background/photos"), [], []
    for photo in photos:
        seen[photo["label"]] += 1
        turn = seen[photo["label"]] - LABELLED_IN_AN_ALBUM
        if sizes[photo["label"]] < FEWEST_IN_AN_ALBUM:
            imported.append(without(photo, "label"))
        elif turn <= 0:
            imported.append(photo)
            labelled.append(photo)
        else:
            imported.append(without(photo, "label", *(() if turn % 2 else ("title", "description", "tags"))))
            scored.append(photo)
    return imported, labelled, scored
