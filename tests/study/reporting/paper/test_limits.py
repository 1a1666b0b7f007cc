import re

from study.reporting.paper.checklist import ITEMS, checklist
from study.reporting.paper.limits import limits


def test_a_small_study_without_groups_of_rows_or_a_prevalence_has_every_limit(view):
    assert list(limits(view)) == ["validation", "size", "people", "prevalence", "groups", "cause", "error_rates"]
    assert "'ill', has only 30 rows" in limits(view)["size"]


def test_a_study_that_has_no_probabilities_yet_says_nothing_of_them(begun):
    assert "prevalence" not in limits(begun)


def test_the_checklist_has_all_27_items():
    numbers = {int(number) for item in ITEMS for number in re.findall(r"\d+", item.number)}
    assert numbers == set(range(1, 28))


def test_an_item_whose_section_is_missing_is_left_to_the_authors():
    assert "14" in [item.number for item in checklist({"The data"}).left]
    assert "14" in [item.number for item, _ in checklist({"Fairness"}).answered]
