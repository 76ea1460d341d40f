"""The templates, in which every value is escaped."""

from base64 import b64encode
from datetime import tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from monitor.analysis.briefing import Briefing
from monitor.documents.fields import quoted
from monitor.errors import UserError
from monitor.web import charts, maps, wording

STATIC = Path(__file__).with_name("static")
BRIEFING_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
"""A briefing holds all that it needs, and can neither run nor load anything."""

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {function.__name__: function for function in wording.FILTERS}
_templates.filters["jpeg_url"] = lambda data: f"data:image/jpeg;base64,{b64encode(data).decode()}"
_templates.globals |= {"charts": charts, "maps": maps}


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)


def briefing_page(briefing: Briefing, timezone: str) -> str:
    styles = "".join((STATIC / f"{name}.css").read_text(encoding="utf-8") for name in ("base", "figures", "briefing"))
    return render("briefing.html", brief=briefing, zone=_zone(timezone), styles=styles, policy=BRIEFING_POLICY)


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(f"There is no time zone {quoted(name)}. Write it as UTC or Europe/Lisbon.") from None
