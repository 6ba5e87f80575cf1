"""An overview as one HTML file that needs nothing else: no server, and no internet.

It is built as a tree of elements, so text can never become markup.
"""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from halfstep.studies.report.overview import Figure, Overview, TextTable

ASSETS = Path(__file__).with_name("assets")
MOST_TRIALS = 2000
DRAW_ALL = """
for (const plot of document.querySelectorAll(".plot")) draw(plot, JSON.parse(plot.dataset.figure));
"""


def plotly_folder() -> Path:
    """Where the plotly package keeps plotly.min.js. Importing it to ask would be slow."""
    origin = getattr(find_spec("plotly"), "origin", "")
    return Path(origin).with_name("package_data")


def document(
    title: str,
    overview: Overview,
    trials: TextTable,
    spec: Mapping[str, Any] | None = None,
    about: str = "",
) -> str:
    """The report. Its words and tables need no script; only its figures do."""
    sources = [plotly_folder() / "plotly.min.js", ASSETS / "draw.js"]
    plotly, draw, style = (path.read_text("utf-8") for path in (*sources, ASSETS / "look.css"))
    scripts = [_e("script", plotly), _e("script", draw + DRAW_ALL, type="module")]
    scripts = scripts if overview.figures else []
    head = _e(
        "head",
        _e("meta", charset="utf-8"),
        _e("meta", **{"http-equiv": "Content-Security-Policy", "content": _policy(scripts)}),
        _e("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _e("title", f"{title} · halfstep"),
        _e("style", style),
    )
    main = _e(
        "main",
        _e("header", _e("h1", title), _e("p", about, cls="muted")),
        *words(overview),
        _e("div", *map(_figure, overview.figures), cls="figures"),
        *_appendices(trials, spec),
        _e("p", "Measured with halfstep.", cls="muted"),
    )
    return "<!doctype html>\n" + markup(_e("html", head, _e("body", main, *scripts), lang="en"))


def words(overview: Overview) -> Iterator[Element]:
    """All of an overview but its figures."""
    facts = (
        _e("div", _e("dt", fact.label), _e("dd", fact.value), _e("dd", fact.detail))
        for fact in overview.facts
    )
    yield _e(
        "section",
        _e("h2", overview.headline),
        *(_e("p", warning, cls="warning") for warning in overview.warnings),
        _e("p", overview.reason, cls="reason"),
        _e("p", overview.before_line and f"{overview.before_line}:"),
        _e("pre", overview.line),
        _e("pre", overview.printed),
        _e("p", overview.advice, cls="muted"),
        _e("dl", *facts, cls="facts"),
        _e("ul", *(_e("li", note) for note in overview.notes), cls="notes"),
        cls=f"card answer {overview.tone}",
    )
    for table in overview.tables:
        yield _e("section", _e("h2", table.title), _table(table), cls="card")


def markup(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")


def _policy(scripts: list[Element]) -> str:
    digests = (hashlib.sha256((script.text or "").encode()).digest() for script in scripts)
    allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:"
    return f"{policy}; script-src {allowed}" if allowed else policy


def _figure(figure: Figure) -> Element:
    drawn = figure.model_dump_json(include={"name", "data", "layout"})
    plot = _e("div", cls="plot", **{"data-figure": drawn})
    caption = _e("figcaption", figure.caption)
    return _e("figure", _e("h2", figure.title), plot, caption, cls="card")


def _appendices(trials: TextTable, spec: Mapping[str, Any] | None) -> Iterator[Element]:
    if trials.rows:
        title = "Trials" if len(trials.rows) <= MOST_TRIALS else f"The last {MOST_TRIALS:,} trials"
        table = trials.model_copy(update={"rows": trials.rows[-MOST_TRIALS:]})
        yield _e("details", _e("summary", title), _table(table), cls="card")
    if spec:
        text = _e("pre", json.dumps(spec, indent=2, ensure_ascii=False))
        yield _e("details", _e("summary", "The request"), text, cls="card")


def _table(table: TextTable) -> Element:
    head = _e("thead", _e("tr", *(_e("th", column, scope="col") for column in table.columns)))
    body = _e("tbody", *(_e("tr", *(_e("td", cell) for cell in row)) for row in table.rows))
    region = {"role": "group", "tabindex": "0", "aria-label": table.title}
    return _e("div", _e("table", head, body), cls="scroll", **region)


def _e(tag: str, *content: Element | str, cls: str = "", **attributes: str) -> Element:
    """An element that holds either text or other elements."""
    element = Element(tag, attributes | ({"class": cls} if cls else {}))
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend([part for part in content if isinstance(part, Element)])
    return element
