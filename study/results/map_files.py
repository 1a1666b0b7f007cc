"""Write the heat maps of new images as pictures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from analysis.arrays import Floats
from analysis.figures.gallery import as_png
from analysis.figures.sheets import COLOURS_IN_WORDS, Group, sheet, with_heat
from study.errors import StudyError
from study.storage.safe_write import write_file
from trainables.core.images import Bytes

TILE_SIZE = 320


def check_map_folder(folder: Path) -> None:
    """Refuse a place where pictures could overwrite something, or be mixed up with those of an earlier run."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StudyError(f"--maps {str(folder)!r} is not an empty folder; choose another name")


def write_maps(
    folder: Path, names: Sequence[str], classes: Sequence[str], images: Bytes, maps: Iterable[Floats], verdict: str
) -> list[str]:
    """Write each image beside its map, under the `verdict` on such maps. Return the files' names."""
    files = []
    for number, (name, predicted, image, heat) in enumerate(zip(names, classes, images, maps, strict=True), start=1):
        pair = Group(name, [image, with_heat(image, heat, TILE_SIZE)], ["", f"for {predicted}"])
        files.append(f"{number:0{len(str(len(names)))}d}.png")
        write_file(folder / files[-1], as_png(sheet(f"{verdict} {COLOURS_IN_WORDS}", [pair], TILE_SIZE)))
    return files
