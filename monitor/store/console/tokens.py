"""Named access tokens. They are long and random, so a plain hash keeps them safe."""

import hashlib
import re
import secrets
from collections.abc import Sequence

from sqlalchemy import delete, select

from monitor.clock import now
from monitor.documents.fields import quoted, to_text
from monitor.errors import NotFound, UserError
from monitor.store.database import AnyRow, Tx
from monitor.store.operations import audit
from monitor.store.schema.console import tokens
from monitor.store.statements import insert_rows

ADMIN = "admin"
"""The holder of the setting `admin_token`."""
LOCAL = "local"
"""Whoever uses the console on loopback without a token."""

_NAME = re.compile(r"\w([\w .@-]{0,62}\w)?")
_PUBLIC = select(tokens.c.name, tokens.c.read_only, tokens.c.created_at)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def add(tx: Tx, name: str, actor: str, *, read_only: bool = False) -> str:
    """Returns the token, which cannot be read again."""
    name = to_text(name)
    if not _NAME.fullmatch(name):
        raise UserError(f"Bad token name {quoted(name)}: use up to 64 letters, digits, spaces and . @ - between them.")
    if name.lower() in (ADMIN, LOCAL, audit.SERVICE):
        raise UserError(f"The name '{name}' has a meaning of its own in the audit trail. Choose another.")
    secret = f"bmm_{secrets.token_urlsafe(32)}"
    row = {"name": name, "digest": digest(secret), "read_only": read_only, "created_at": now()}
    if not insert_rows(tx, tokens, [row], returning=[tokens.c.name]):
        raise UserError(f"There is a token called '{name}' already. `monitor tokens revoke` frees the name.")
    audit.record(tx, actor, "token added", f"Added the {'read-only' if read_only else 'read-write'} token '{name}'")
    return secret


def revoke(tx: Tx, name: str, actor: str) -> None:
    if not tx.execute(delete(tokens).where(tokens.c.name == to_text(name))).rowcount:
        raise NotFound(f"There is no token called {quoted(name)}. `monitor tokens list` shows them.")
    audit.record(tx, actor, "token revoked", f"Revoked the token '{to_text(name)}'")


def find(tx: Tx, secret: str) -> AnyRow | None:
    return tx.execute(_PUBLIC.where(tokens.c.digest == digest(secret))).first()


def listed(tx: Tx) -> Sequence[AnyRow]:
    return tx.execute(_PUBLIC.order_by(tokens.c.name)).all()
