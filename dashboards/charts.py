"""Fit a chart that was made for a file to a page of any width.

The server does not know how wide the window is, so the rules are expressions that Vega works out in the browser.
"""

from typing import Any

from analysis.figures.style import GREY

IS_NARROW = "windowSize()[0] < 640"  # pixels
PADDING = {"left": 8, "right": 12, "top": 8, "bottom": 8}  # or the titles of axes touch the edge
LINE_HEIGHT = 32  # with room for a name above its line
FRAME_HEIGHT = 80  # of axes and legends, which Streamlit counts within a chart's height
NARROW_LABEL_WIDTH = 320
LEGEND_COLUMNS = 4
FONT_SIZE = 13


def for_screen(spec: dict[str, Any], sets_own_width: bool) -> dict[str, Any]:
    """Return a Vega-Lite spec that stays readable on a phone. The given one is not changed."""
    # Several legends stand one under another, since side by side they would run off the edge.
    legends = {"layout": {"top": {"direction": "vertical", "margin": 4}}, "padding": 0}
    fitted = {**spec, "padding": PADDING, "config": {**spec.get("config", {}), "legend": legends}}
    if sets_own_width:
        return fitted
    fitted["config"]["axis"] = {"labelFontSize": FONT_SIZE}
    height = spec.get("height")
    is_line_by_line = isinstance(height, dict) and "yOffset" not in spec.get("encoding", {})
    if is_line_by_line:
        fitted["height"] = {"step": LINE_HEIGHT}
    elif isinstance(height, int):
        fitted["height"] = height + FRAME_HEIGHT
    return _with_fitted_encodings(fitted, is_line_by_line)


def _with_fitted_encodings(spec: dict[str, Any], is_line_by_line: bool) -> dict[str, Any]:
    fitted = dict(spec)
    if "layer" in spec:
        fitted["layer"] = [_with_fitted_encodings(layer, is_line_by_line) for layer in spec["layer"]]
    if "encoding" in spec:
        channels = spec["encoding"].items()
        fitted["encoding"] = {name: _fitted_channel(name, channel, is_line_by_line) for name, channel in channels}
    if is_line_by_line and _mark_type(spec) == "bar":
        fitted["mark"] = {**spec["mark"], "height": LINE_HEIGHT // 3}
    return fitted


def _mark_type(spec: dict[str, Any]) -> str | None:
    mark = spec.get("mark")
    return mark.get("type") if isinstance(mark, dict) else None


def _fitted_channel(name: str, channel: Any, is_line_by_line: bool) -> Any:
    if not isinstance(channel, dict) or channel.get("type") != "nominal":
        return channel
    if name == "y" and channel.get("axis"):
        return {**channel, "axis": {**channel["axis"], **(_names_above() if is_line_by_line else _short_names())}}
    if channel.get("legend") and channel["legend"].get("direction") != "vertical":
        columns = _if_narrow(1, channel["legend"].get("columns", LEGEND_COLUMNS))
        return {**channel, "legend": {**channel["legend"], "columns": columns}}
    return channel


def _names_above() -> dict[str, Any]:
    """On a phone each name stands above its line, where it takes no width from the values. Dots lead the eye."""
    return {
        "grid": True,
        "gridDash": [1, 3],
        "gridColor": GREY,
        "gridOpacity": 0.6,
        "labelAlign": _if_narrow("left", "right"),
        "labelPadding": _if_narrow(0, 6),
        "labelOffset": _if_narrow(-12, 0),
        "labelLimit": _if_narrow(NARROW_LABEL_WIDTH, 0),
    }


def _short_names() -> dict[str, Any]:
    return {"labelLimit": _if_narrow(NARROW_LABEL_WIDTH // 2, 0)}


def _if_narrow(narrow: object, wide: object) -> dict[str, str]:
    return {"expr": f"{IS_NARROW} ? {narrow!r} : {wide!r}"}
