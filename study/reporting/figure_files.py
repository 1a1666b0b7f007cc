"""An exhibit's picture as a file."""

import base64
import io

from PIL import Image

from study.reporting.panels.base import NotAvailable, Panel

FORMATS = {".png": "image/png", ".svg": "image/svg+xml", ".pdf": "application/pdf"}
DOTS = 300  # an inch, in a PNG
# Labels are measured in these equally wide fonts. On Linux a viewer's plain sans-serif is wider, and cuts them off.
SVG_FONT = "Arial, Liberation Sans, Helvetica, sans-serif"


def figure_file(exhibit: Panel, suffix: str) -> bytes:
    """Drawn without a browser or the network."""
    if exhibit.picture is not None:
        return _from_picture(exhibit.picture, suffix)
    if exhibit.chart is None:
        raise NotAvailable(f"{exhibit.title}: there is nothing to draw, only a table")
    import vl_convert  # slow to import, and a page needs it only for a download

    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(exhibit.spec, config={"font": SVG_FONT}, allowed_base_urls=[]).encode()
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(exhibit.spec, allowed_base_urls=[])
    return vl_convert.vegalite_to_png(exhibit.spec, ppi=DOTS, allowed_base_urls=[])


def data_url(content: bytes, suffix: str) -> str:
    return f"data:{FORMATS[suffix]};base64,{base64.b64encode(content).decode()}"


def _from_picture(png: bytes, suffix: str) -> bytes:
    with Image.open(io.BytesIO(png)) as image, io.BytesIO() as file:
        if suffix == ".svg":
            size = 'width="{}" height="{}"'.format(*image.size)
            inner = f'<image {size} href="{data_url(png, ".png")}"/>'
            return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{inner}</svg>'.encode()
        image.save(file, suffix[1:], quality=95)
        return file.getvalue()
