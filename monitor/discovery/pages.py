"""Pages about a query, for the topic method: from a folder, or from Wikipedia."""

import heapq
import re
from pathlib import Path
from typing import Any

import httpx

from bmm.text import strip_html, words
from monitor.errors import UserError
from monitor.store import cause

MAX_PAGES = 100
MAX_PAGE_LENGTH = 2 << 20
"""Only the start of a longer file is read."""
SUFFIXES = (".htm", ".html", ".md", ".txt")
EXTRACTS_A_CALL = 20
USER_AGENT = "bmm-monitor (event search)"

_UNSEEN = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


def from_folder(folder: Path, text: str) -> list[str]:
    """The pages in a folder and below it. Where there are too many, those that use the query's words most."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}.")
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES and file.is_file())
    if not files:
        raise UserError(f"{folder} holds no pages. They are files that end in {', '.join(SUFFIXES)}.")
    stems = words(text)
    return heapq.nlargest(MAX_PAGES, map(_read, files), key=lambda page: sum(map(words(page).count, stems)))


def _read(file: Path) -> str:
    try:
        with file.open(encoding="utf-8", errors="replace") as stream:
            return strip_html(_UNSEEN.sub(" ", stream.read(MAX_PAGE_LENGTH)))
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}") from None


def from_wikipedia(api_url: str, text: str) -> list[str]:
    """The title and introduction of the best articles. Whole articles would cost a call each."""
    asked: dict[str, Any] = {"action": "query", "format": "json", "formatversion": 2}
    asked |= {"generator": "search", "gsrsearch": text, "gsrlimit": EXTRACTS_A_CALL}
    asked |= {"prop": "extracts", "exintro": 1, "explaintext": 1, "exlimit": EXTRACTS_A_CALL}
    pages: list[str] = []
    with httpx.Client(headers={"User-Agent": USER_AGENT}, timeout=20) as client:
        for offset in range(0, MAX_PAGES, EXTRACTS_A_CALL):
            try:
                reply = client.get(api_url, params=asked | {"gsroffset": offset}).raise_for_status().json()
            except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
                raise UserError(f"Cannot search {api_url}: {cause(error)}") from None
            if "error" in reply:
                raise UserError(f"Wikipedia refused the search: {reply['error'].get('info')}")
            pages += [f"{page['title']}\n{page.get('extract', '')}" for page in reply.get("query", {}).get("pages", [])]
            if "continue" not in reply:
                break
    if not pages:
        raise UserError("Wikipedia has no article for this query.")
    return pages
