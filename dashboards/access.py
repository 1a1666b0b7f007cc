"""Whether studies may be run from the page, and by whom.

The token lives in this process alone. In the server's arguments, every user of the machine could read it.
"""

import secrets

TOKEN_BYTES = 24

_token: str | None = None


def allow_running() -> str:
    """From now on, the pages can start studies, and show nothing without the token that this returns."""
    global _token
    _token = secrets.token_urlsafe(TOKEN_BYTES)
    return _token


def may_run() -> bool:
    """Whether the server was started with --allow-run."""
    return _token is not None


def admits(given: str | None) -> bool:
    """Whether a reader who brings that token, or none, may see the pages."""
    return _token is None or secrets.compare_digest(_token.encode(), (given or "").encode())
