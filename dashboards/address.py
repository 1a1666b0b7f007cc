"""The reader's choices. They stand in the page's address, so that a reload or a link shows the same.

The session remembers them too, since an address holds only those of its own page.
"""

import streamlit as st

TOKEN = "token"
STUDY = "study"
TRIAL = "trial"
EPSILON = "epsilon"
ON_EVERY_PAGE = (TOKEN, STUDY, TRIAL, EPSILON)
_MEMORY = "choices"


def _memory() -> dict[str, str]:
    memory: dict[str, str] = st.session_state.setdefault(_MEMORY, {})
    return memory


def take_up() -> None:
    """Begin a page with the choices in its address."""
    if st.query_params.get(STUDY, _memory().get(STUDY)) != _memory().get(STUDY):  # the browser has gone back
        _forget_all_but(TOKEN)
    _memory().update(st.query_params.to_dict())


def chosen(name: str) -> str | None:
    """Return the reader's choice, if there is one, and see to it that the address has it."""
    value = _memory().get(name)
    if value is not None and st.query_params.get(name) != value:
        st.query_params[name] = value
    return value


def choose(name: str, value: object) -> None:
    """Record a choice. With None there is none, and the default holds."""
    if value is None:
        _memory().pop(name, None)
        st.query_params.pop(name, None)
    else:
        _memory()[name] = str(value)
        st.query_params[name] = str(value)


def choose_study(name: str) -> None:
    """The choices that were made in one study mean nothing in another."""
    _forget_all_but(TOKEN)
    _memory()[STUDY] = name
    st.query_params.from_dict(_memory())


def for_links(study: str | None = None) -> dict[str, str]:
    """Return what a link to another page must carry; or one to another `study`."""
    names = ON_EVERY_PAGE if study is None else (TOKEN,)
    carried = {name: _memory()[name] for name in names if name in _memory()}
    return carried if study is None else carried | {STUDY: study}


def _forget_all_but(kept: str) -> None:
    st.session_state[_MEMORY] = {name: value for name, value in _memory().items() if name == kept}
