"""How these findings write a figure with its interval."""

from analysis.clinical.held_out import Measure


def with_interval(measure: Measure, signed: bool = False) -> str:
    """`0.81 (95% interval 0.70 to 0.89)`. A `signed` difference gets a digit more, since its side of 0 matters."""
    style = "+.3f" if signed else ".2f"
    return f"{measure.value:{style}} (95% interval {measure.low:{style}} to {measure.high:{style}})"
