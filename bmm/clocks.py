"""When a post happened, given that camera clocks are often wrong."""

from bmm.posts import Post

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# A camera knows no time zone, so a correct clock may seem to run this far ahead of the upload.
_FURTHEST_ZONE = 15 * HOUR
# A camera that was never set counts from New Year of 1970, 1980 or 2000.
_FACTORY_DATES = (0.0, 315_532_800.0, 946_684_800.0)
_UNSET_FOR = 366 * DAY


def clock_is_plausible(post: Post) -> bool:
    """False if the taken time is missing, a copy of the upload time, after the upload, or just after a factory date."""
    if post.taken_at is None:
        return False
    if post.uploaded_at is None:
        return True
    if post.taken_at == post.uploaded_at or post.taken_at > post.uploaded_at + _FURTHEST_ZONE:
        return False
    return not any(-DAY <= post.taken_at - start < _UNSET_FOR < post.uploaded_at - start for start in _FACTORY_DATES)


def happened_at(post: Post) -> float | None:
    """The taken time if it can be believed, else the upload time."""
    return post.taken_at if clock_is_plausible(post) or post.uploaded_at is None else post.uploaded_at
