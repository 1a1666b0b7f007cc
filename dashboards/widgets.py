"""Put text, menus and tables on a screen.

Users' text goes only into escaped HTML, plain text, data frames, options and chart data, never into Markdown.
"""

import functools
import hashlib
import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar

import pandas as pd
import streamlit as st

from dashboards import address
from study.errors import StudyError
from study.reporting.glossary import Term, terms_in
from study.reporting.panels.base import NotAvailable
from study.reporting.readable import SETTING_ENDINGS, header

TextStyle: TypeAlias = Literal["heading", "title", "answer", "finding", "trust", "text", "caption", "warning", "absent"]
_Arguments = ParamSpec("_Arguments")
_Option = TypeVar("_Option")

TAGS = {"heading": "h2", "title": "h3"}
WHOLE_PAGE = "draw the whole page"  # in the session's state, while a part asks for that

# Sizes in pixels.
MENU_WIDTH = 260
TABLE_HEADER_HEIGHT = 38
TABLE_ROW_HEIGHT = 35
MAX_TABLE_HEIGHT = 370  # which cuts a row in half, and so shows that there are more


def say(style: TextStyle, *texts: str) -> None:
    """Show each text as a paragraph. style.css has the styles."""
    tag = TAGS.get(style, "p")
    paragraphs = [f'<{tag} class="said {style}">{html.escape(text)}</{tag}>' for text in texts if text]
    if paragraphs:
        st.html("".join(paragraphs))


def say_findings(*texts: str) -> None:
    """Show a study's sentences, and offer the meanings of their terms."""
    say("finding", *texts)
    explain(terms_in(*texts))


def explain(terms: Sequence[Term], is_open: bool = False) -> None:
    """Show a line that names the terms, and unfolds into their meanings."""
    if not terms:
        return
    entries = [f"<div><dt>{html.escape(term.name)}:</dt> <dd>{html.escape(term.meaning)}</dd></div>" for term in terms]
    meanings = f"<dl>{''.join(entries)}</dl>"
    if is_open:
        st.html(f'<div class="terms">{meanings}</div>')
        return
    names = html.escape(", ".join(term.name for term in terms))
    st.html(f'<details class="terms"><summary>What these mean: {names}</summary>{meanings}</details>')


@contextmanager
def saying_why_not() -> Iterator[None]:
    """If the block cannot be drawn, end it with the reason."""
    try:
        yield
    except NotAvailable as reason:
        say("absent", str(reason))
    except (StudyError, OSError) as error:
        say("warning", f"error: {error}")


def part(draw: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
    """Make a part of a page, which alone is drawn again when one of its controls changes."""

    @functools.wraps(draw)
    def guarded(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> None:
        if st.session_state.pop(WHOLE_PAGE, False):
            st.rerun()
        with saying_why_not():
            draw(*arguments, **options)

    return st.fragment(guarded)


@part
def on_request(label: str, draw: Callable[[], object]) -> None:
    """Show a folded section. Nothing in it is computed until the reader unfolds it."""
    name = "show_" + slug(label).lower()
    key = f"section-{name}"
    st.session_state[key] = address.chosen(name) is not None

    def remember() -> None:
        address.choose(name, 1 if st.session_state[key] else None)

    with st.expander(label, key=key, on_change=remember):
        if st.session_state[key]:
            draw()


def menu(
    label: str,
    name: str,
    options: Iterable[_Option],
    default: _Option | None = None,
    words: Callable[[_Option], str] = str,
    width: int = MENU_WIDTH,
) -> _Option:
    """Draw a menu whose choice the address keeps under that `name`. The `default` is the first option if not given."""
    by_text = {str(option): option for option in options}
    labels = {text: words(option) for text, option in by_text.items()}
    candidates = (address.chosen(name), str(default), next(iter(by_text)))
    current = next(text for text in candidates if text in by_text)
    assert current is not None
    draw_menu(label, name, labels, current, partial(address.choose, name), width)
    return by_text[current]


def draw_menu(
    label: str,
    name: str,
    labels: Mapping[str, str],
    current: str | None,
    on_choice: Callable[[str], None],
    width: int = MENU_WIDTH,
) -> None:
    """Draw a menu that shows the `current` one of its options, and only reports what the reader picks."""
    # Streamlit knows an option by its label. If the labels change, as during a run, it must be a new menu.
    key = f"menu-{name}-{digest((labels, current is None))}"
    st.session_state[key] = current

    def report() -> None:
        if st.session_state[key] is not None:
            on_choice(st.session_state[key])

    index = None if current is None else 0  # only with None may a menu be empty
    st.selectbox(label, list(labels), index, labels.__getitem__, key, on_change=report, width=width)


def download_button(label: str, make_file: Callable[[], bytes], file_name: str, is_main: bool = False) -> None:
    """Offer a file, which is made only once it is asked for."""
    st.download_button(
        label,
        make_file,
        file_name,
        key=f"file-{file_name}",
        on_click="ignore",
        type="secondary" if is_main else "tertiary",
        icon=":material/download:",
    )


def draw_table(table: pd.DataFrame, max_height: int = MAX_TABLE_HEIGHT) -> None:
    """Draw a table, with its headers in words."""
    columns: dict[str, Any] = {name: st.column_config.Column(header(name)) for name in table.columns}
    for name in table.select_dtypes("float").columns:
        number_format = "plain" if name.endswith(SETTING_ENDINGS) else "%.4g"  # so that a setting can be copied
        columns[name] = st.column_config.NumberColumn(header(name), format=number_format)
    height = min(TABLE_HEADER_HEIGHT + len(table) * TABLE_ROW_HEIGHT, max_height)
    # With other content it must be a new table, or it would keep the widths of the old one's columns.
    with st.container(key=f"table-{digest(table.head(50).to_csv())}-{_next_number()}"):
        st.dataframe(table, hide_index=True, column_config=columns, placeholder="", height=height)


def _next_number() -> int:
    """Two tables of one page may be equal, and their keys may not."""
    number: int = st.session_state.get("tables drawn", 0) + 1
    st.session_state["tables drawn"] = number
    return number


def slug(text: str) -> str:
    """Return the text as it can stand in a file's name or an address."""
    return re.sub(r"[^\w.]+", "-", text).strip("-.")


def digest(content: object) -> str:
    """Return a few characters that change whenever the content does."""
    return hashlib.sha256(repr(content).encode()).hexdigest()[:10]
