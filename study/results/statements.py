"""The interface of findings and warnings: typed records, from which sentences are made last.

To add one, write a frozen dataclass of `Finding` or `StudyWarning`, and list it in the `registry` of `findings` or
`warnings`. Its fields are text, numbers, None, tuples or frozen dataclasses of those, so that it cannot be changed.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self

from analysis.performance.selection import Selection
from study.results.json_values import as_json_values
from study.results.snapshot import Snapshot


class Severity(StrEnum):
    """What a statement means for the study's conclusions, from the gravest down."""

    CRITICAL = "critical"  # the main conclusions cannot be drawn
    MAJOR = "major"  # one conclusion may mislead
    MINOR = "minor"  # the conclusions stand, but the study could be better
    INFO = "info"  # it is a conclusion


@dataclass(frozen=True)
class Statement(ABC):
    """Something that a study says. Its fields hold the figures, and `sentence` puts them into words.

    Attributes
    ----------
    code : str
        Names the kind of statement. Unlike the wording, it does not change between releases.
    severity : Severity
        "critical", "major" or "minor" for a warning, and "info" for a finding.
    needs_features : bool
        Whether it speaks of features, which the embeddings of images do not have.
    """

    code: ClassVar[str]
    severity: ClassVar[Severity]
    needs_features: ClassVar[bool] = False

    @classmethod
    def applies_to(cls, study: Snapshot) -> bool:
        """Whether a study of such data can have this kind of statement at all."""
        return study.folder.manifest.kind.has_features or not cls.needs_features

    @property
    @abstractmethod
    def sentence(self) -> str:
        """The statement in words that can be quoted, made from the fields alone."""

    def to_dict(self) -> dict[str, Any]:
        """The code, the severity, the sentence and the fields, as values that JSON has."""
        return {
            "code": self.code,
            "severity": self.severity.value,
            "sentence": self.sentence,
            **as_json_values(asdict(self)),
        }

    def __str__(self) -> str:
        return self.sentence


class Finding(Statement):
    """What a study concludes on one question."""

    severity = Severity.INFO

    @classmethod
    @abstractmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        """The finding of a study with a complete trial, or None if it has nothing to say. It may be unfinished."""


class StudyWarning(Statement):
    """A reason to doubt a study. Its sentence names the cause and a remedy."""

    @classmethod
    @abstractmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        """Each warning of this kind that the study deserves. It may be unfinished, or have no trial yet."""
