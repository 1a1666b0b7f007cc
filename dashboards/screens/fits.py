"""Menus that pick among the fits of a trial."""

from dashboards.widgets import menu

WIDTH = 120  # pixels


def choose_position(label: str, count: int) -> int:
    """Offer a repeat, a fold or a seed, if there are several. The reader counts from 1, and the code from 0."""
    if count == 1:
        return 0
    return menu(label, label.lower(), range(1, count + 1), width=WIDTH) - 1
