"""A synthetic owner whose words, name and picture occur nowhere else, so that any trace of them can be found."""

from monitor.documents.document import Document
from monitor.files.reading import Row
from monitor.store.documents import images
from tests.support import samples

OWNER = "98765432@N07"
WORD = "xqzzyphrak"
IDS = [str(51234567890 + number) for number in range(6)]
IMAGE = next(row.image for row in samples.sample(20, seed=999, images=1.0))
NEEDLES = [OWNER, WORD[2:], IMAGE.data[1000:1064], images.content_hash(IMAGE)]
"""The word lacks its start, which the full-text index may share with the word before it."""


def rows(*, labelled=True):
    return [
        Row(
            Document(
                source="flickr",
                id=name,
                owner=OWNER,
                title=f"{WORD} seen from the bridge {number}",
                tags=(WORD,),
                page_url=f"https://www.flickr.com/photos/{OWNER}/{name}/",
            ),
            samples.EVENTS[0] if labelled else None,
            IMAGE if number == 0 else None,
        )
        for number, name in enumerate(IDS)
    ]
