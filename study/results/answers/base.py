"""The record of an answer, and how answers spell their figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from study.results.statements import Finding

_Kind = TypeVar("_Kind", bound=Finding)
NEARLY_ALL = 0.99  # above it, a share gets a decimal, or it might read as 100%


@dataclass(frozen=True)
class Answer:
    """One of a study's four answers.

    Attributes
    ----------
    code : str
        `model`, `features`, `diversity` or `people`. Unlike the wording, it does not change between releases.
    question : str
    text : str
        The answer, in a sentence or two.
    trust : str
        How far to trust it.
    details : tuple of str
        Further sentences, for which the terminal has no room.
    """

    code: str
    question: str
    text: str
    trust: str
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.question}\n{self.text} {self.trust}"


def among(findings: Mapping[str, Finding], kind: type[_Kind]) -> _Kind | None:
    """Return the finding of that kind, if the study has one."""
    finding = findings.get(kind.code)
    return finding if isinstance(finding, kind) else None


def percent(share: float) -> str:
    """Spell a share.

    Examples
    --------
    >>> percent(0.754), percent(0.996), percent(1)
    ('75%', '99.6%', '100%')
    """
    return f"{share:.1%}" if NEARLY_ALL < round(share, 3) < 1 else f"{share:.0%}"


def percent_range(low: float, high: float) -> str:
    """Spell the ends of an interval, as in `72 to 78%`."""
    return f"{percent(low).removesuffix('%')} to {percent(high)}"
