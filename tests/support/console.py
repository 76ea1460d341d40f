"""The console in the test's own process, and the pages that it serves."""

from html.parser import HTMLParser

from fastapi.testclient import TestClient

from monitor.pipeline.handler import Handler
from monitor.runtime.roles import Service
from monitor.store.console import tokens
from monitor.web import app
from monitor.web.access import Policy

BROWSER = {"Accept": "text/html"}


def client(db, settings, *, on_loopback=True, console=True, token=None, **changes):
    """`on_loopback=False` applies the rules for any other address. Nothing is bound either way."""
    settings = type(settings)(**settings.model_dump() | changes)
    application = app.create(Service(db, settings), Policy(db, settings, on_loopback, console))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return TestClient(application, base_url="http://localhost", headers=headers, follow_redirects=False)


def new_token(db, name, read_only=False):
    with db.write() as tx:
        return tokens.add(tx, name, "operator", read_only=read_only)


def classify_backlog(db):
    handler = Handler(db)
    handler.model.refresh()
    while handler.drain():
        pass


def every_page(api, path, **parameters):
    """All items of a list, by its cursors."""
    items, cursor = [], {}
    while cursor is not None:
        page = api.get(path, params=parameters | cursor).raise_for_status().json()
        items += page["items"]
        cursor = page["next"] and {"cursor": page["next"]}
    return items


class Page(HTMLParser):
    """`elements` holds (tag, attributes), and `text` what a person reads, on one line."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._pieces.append(data)

    def values(self, attribute, tag=None):
        return [each[attribute] for name, each in self.elements if attribute in each and tag in (None, name)]


def page(api, path):
    return Page(api.get(path, headers=BROWSER).raise_for_status().text)
