"""How alike two samples would draw a model's heat maps."""

from study.metrics.base import FitMetric, Need

MAP_HALVES = FitMetric(
    "map_halves", "reproducibility of the heat maps", needs=(Need.HEAT_MAPS,), compute=lambda fit: fit.map_halves
)
