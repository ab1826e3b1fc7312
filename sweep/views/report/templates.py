"""Fills in the page's templates, and adds its styles, its scripts and the chart library."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from sweep.errors import printable
from sweep.views.digits import figure

SCRIPTS = (
    *("text", "labels", "controls", "place", "overflow", "axes", "charts", "filters", "ranked"),
    *("changes", "keys", "played", "heat", "trend", "compared", "chances", "spread", "effects"),
    *("table", "main"),
)

_PACKAGE = "sweep.views.report"


def whole_page(template: str, name: str, **parts: Any) -> str:
    assets = files(_PACKAGE) / "assets"
    scripts = ((assets / f"{script}.js").read_text(encoding="utf-8") for script in SCRIPTS)
    code = {"plotly": Markup(get_plotlyjs()), "script": Markup("\n".join(scripts))}
    return str(render(template, name=name, **code, **parts))


def render(template: str, **parts: Any) -> Markup:
    """Any text among the parts is escaped."""
    return Markup(_environment().get_template(template).render(**parts))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"breakable": _breakable, "short": _short}
    return environment


def _short(setting: str) -> str:
    """With six digits for a third, and not sixteen."""
    return re.sub(r"(?<![\w.])\d+\.\d{12,}(?![\w.])", lambda n: figure(float(n[0]), 6), setting)


def _breakable(name: str) -> Markup:
    """A name that may wrap after its underscores."""
    return escape(printable(name)).replace("_", Markup("_<wbr>"))
