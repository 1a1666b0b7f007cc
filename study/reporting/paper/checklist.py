"""The items of TRIPOD+AI (Collins et al. 2024), the checklist for reporting a prediction model, in our own words."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    """What the checklist asks for, and the headings of a report that answer it, if the report has them.

    `rest` is what the authors must still add to such an answer.
    """

    number: str
    asks: str
    headings: tuple[str, ...] = ()
    rest: str = ""


ITEMS = (
    Item("1, 2", "A title and an abstract that name the model's purpose, population and outcome"),
    Item("3, 4", "The clinical background, the intended use and users, known inequalities, and the study's aims"),
    Item("5", "Where the data come from, and their dates"),
    Item("6", "The setting, who was eligible, and any treatments"),
    Item("7", "How the data were prepared and checked", ("Data and preparation",), "what was done before this study"),
    Item("8", "How the outcome was defined and assessed, by whom, and whether blind"),
    Item("9", "Why these predictors were chosen, and how, when and by whom they were measured"),
    Item("10", "Why the study has this size", ("Enough people?",), "how that size was decided"),
    Item("11", "How missing values were handled", ("Data and preparation", "The data"), "why they are missing"),
    Item("12a", "How the data were divided for development and evaluation", ("Search and choice", "Evaluation")),
    Item("12b", "How the predictors were coded and scaled", ("Data and preparation",)),
    Item("12c", "The kind of model, its tuning and its internal validation", ("Search and choice",), "why this kind"),
    Item("12d, 23b", "How performance varies between centres", ("Other sites",)),
    Item("12e", "The measures and plots of performance", ("Evaluation",)),
    Item("12f, 24", "Any updating of the model after its evaluation"),
    Item("12g, 15", "How predictions are made, and any threshold", ("Evaluation",), "why that threshold"),
    Item("13", "Any measures against unequal classes, and recalibration after them", ("Search and choice",)),
    Item("14", "How fairness was examined", ("Fairness",)),
    Item("16, 20c", "How the people on whom the model was evaluated differ from those on whom it was developed"),
    Item("17", "Ethical approval and consent"),
    Item("18", "Funding, conflicts of interest, protocol, registration, and where the data and the code can be had"),
    Item("19", "How patients and the public were involved"),
    Item("20a", "The flow of participants", ("The data",), "those who never reached the table"),
    Item("20b, 21", "The participants' characteristics, and their number in each class", ("The data",)),
    Item("22", "The model itself, so that others can use it: export it with --what model, and say where it can be had"),
    Item("23a", "Performance with intervals", ("Telling the classes apart", "Probabilities and decisions", "Fairness")),
    Item("25", "What the results mean, beside earlier studies"),
    Item("26", "The limitations", ("Limits",), "those of the sampling and the measurements"),
    Item("27", "How the model would be used in care, what happens with poor input, and what should be studied next"),
)


@dataclass(frozen=True)
class Checklist:
    """Each item that a report answers, with its headings there; and the items that are left to the authors."""

    answered: list[tuple[Item, list[str]]]
    left: list[Item]


def checklist(headings: Collection[str]) -> Checklist:
    """Sort the items for a report with these headings."""
    found = [(item, [heading for heading in item.headings if heading in headings]) for item in ITEMS]
    return Checklist(
        answered=[(item, places) for item, places in found if places],
        left=[item for item, places in found if not places],
    )
