"""A panel's figure as a file, drawn without a browser or the network."""

import base64
import io
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from PIL import Image

from study.reporting.panels.base import NotAvailable, Panel

FORMATS = {".png": "image/png", ".svg": "image/svg+xml", ".pdf": "application/pdf"}  # media types, by suffix
PNG_DOTS_AN_INCH = 300
PDF_JPEG_QUALITY = 95
# Labels are measured in these equally wide fonts. On Linux a viewer's plain sans-serif is wider, and cuts them off.
SVG_FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
SVG_PADDING = {"left": 25, "right": 15, "top": 5, "bottom": 5}  # pixels, for a viewer that has none of them


def figure_file(panel: Panel, suffix: str, subtitle: str | None = None) -> bytes:
    """Return the content of a file with that suffix, which is one of `FORMATS`.

    With a `subtitle`, a chart says what it shows. Without, it is bare, as a journal wants it.
    """
    if panel.picture is not None:
        return _convert_picture(panel.picture, suffix)
    if panel.chart is not None:
        title = {"title": {"text": panel.title, "subtitle": subtitle, "anchor": "start"}} if subtitle else {}
        return _draw_chart(panel.spec | title, suffix)
    raise NotAvailable(f"{panel.title}: there is nothing to draw, only a table")


class Draughtsman:
    """Draws the charts of panels as SVG, each when it is asked for."""

    def prepare(self, panel: Panel) -> None:
        """Take note that the panel's chart will be asked for."""

    def svg(self, panel: Panel) -> bytes:
        """Return the content of the file."""
        return figure_file(panel, ".svg")


class ParallelDraughtsman(Draughtsman):
    """Draws on another core, while the caller makes further panels. It takes a process, as vl-convert holds the GIL."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._drawings: dict[Panel, Future[str]] = {}
        self._pool.submit(_svg_maker(), {"mark": "point"})  # the first chart takes half a second more

    def prepare(self, panel: Panel) -> None:
        self._drawings[panel] = self._pool.submit(_svg_maker(), panel.spec)

    def svg(self, panel: Panel) -> bytes:
        return self._drawings[panel].result().encode()


def _svg_maker() -> Callable[[dict[str, Any]], str]:
    """A function that another process can call without importing any of this package."""
    import vl_convert

    return partial(vl_convert.vegalite_to_svg, config={"font": SVG_FONT, "padding": SVG_PADDING}, allowed_base_urls=[])


def data_url(content: bytes, suffix: str) -> str:
    """Return an address that holds the file itself."""
    return f"data:{FORMATS[suffix]};base64,{base64.b64encode(content).decode()}"


def _draw_chart(spec: dict[str, Any], suffix: str) -> bytes:
    import vl_convert  # it is slow to import, and the dashboard needs it only for a download

    if suffix == ".svg":
        return _svg_maker()(spec).encode()
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    return vl_convert.vegalite_to_png(spec, ppi=PNG_DOTS_AN_INCH, allowed_base_urls=[])


def _convert_picture(png: bytes, suffix: str) -> bytes:
    if suffix == ".png":
        return png
    with Image.open(io.BytesIO(png)) as image, io.BytesIO() as file:
        if suffix == ".pdf":
            image.save(file, "PDF", quality=PDF_JPEG_QUALITY)
            return file.getvalue()
        size = f'width="{image.width}" height="{image.height}"'
    embedded = f'<image {size} href="{data_url(png, ".png")}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{embedded}</svg>'.encode()
