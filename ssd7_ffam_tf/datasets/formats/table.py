"""CSV: one row a box, with columns found by their names."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from ssd7_ffam_tf.datasets.findings import place
from ssd7_ffam_tf.datasets.formats import parsing
from ssd7_ffam_tf.datasets.formats.context import Context
from ssd7_ffam_tf.datasets.labels import Box, Corners, Entry
from ssd7_ffam_tf.datasets.split_names import split_named
from ssd7_ffam_tf.errors import InputError
from ssd7_ffam_tf.runtime.images import is_picture

SIGNATURE = r"(?i)\.(jpe?g|png|bmp|tiff?|webp)\b|\b(x[ _-]?(min|1|cent)|file[ _]?name|image[ _]?id)"
# Each role's column names, best first, in lower case with no spaces or punctuation.
_NAMES = {
    "file": "filename file filepath imagepath imgpath imagename imagefile imgname image img picture path "
    "imageid imgid frame",
    "class": "classname labelname categoryname class label category classes labels name object type "
    "classid categoryid labelid",
    "x1": "xmin x1 left xtl minx bboxxmin",
    "y1": "ymin y1 top ytl miny bboxymin",
    "x2": "xmax x2 right xbr maxx bboxxmax",
    "y2": "ymax y2 bottom ybr maxy bboxymax",
    "x": "bboxx x xmin x1 left",
    "y": "bboxy y ymin y1 top",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "w": "bboxwidth boxwidth bboxw w width",
    "h": "bboxheight boxheight bboxh h height",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "split": "split set subset",
    "difficult": "difficult",
    "crowd": "iscrowd isgroupof",
    "score": "score confidence",
}
_BOX_FORMS = (("x1", "y1", "x2", "y2"), ("cx", "cy", "w", "h"), ("x", "y", "w", "h"))
# Tables with no header, by their number of columns: keras-retinanet's and AutoML's.
_RETINANET = {"file": 0, "x1": 1, "y1": 2, "x2": 3, "y2": 4, "class": 5}
_AUTOML = {"split": 0, "file": 1, "class": 2, "x1": 3, "y1": 4, "x2": 7, "y2": 8}
_HEADERLESS = {6: _RETINANET, 9: _AUTOML, 11: _AUTOML}
_ROWS_ABOVE_HEADER = 20

_Columns = dict[str, int]
_Row = tuple[int, list[str]]  # its line, and its cells


def read(path: Path, context: Context) -> Iterator[Entry]:
    columns, rows, delimiter = _open_table(parsing.read_text(path), path)
    form = next(form for form in _BOX_FORMS if columns.keys() >= set(form))
    if "class" not in columns:
        context.findings.note("tables with no class column, whose boxes are all called 'object'", path)
    if form[0] == "x":
        context.findings.note("tables whose x and y are taken as a box's top left corner", path)
    entries: dict[tuple[str, str | None], Entry] = {}
    for line, cells in rows:
        row = {role: cells[column] if column < len(cells) else "" for role, column in columns.items()}
        values = [row[role] for role in form]
        if not row["file"] and any(values):
            raise InputError(f"{path}:{line}: the row names no picture")
        name, split = _unescaped(row["file"]), split_named(row.get("split", ""))
        if (name, split) not in entries:
            size = parsing.stated_size(row.get("width"), row.get("height"))
            entries[name, split] = Entry(path, name, [], size, splits=frozenset([split] if split else []))
        if not any(values):  # a picture with nothing in it
            if row.get("class"):
                context.findings.note("rows with a class and no box, left out", place(path, line))
            continue
        corners = _corners(values, form, delimiter, path, line)
        crowd = parsing.is_true(row.get("crowd"))
        class_name = parsing.class_name(_unescaped(row.get("class", "object")), path, line)
        difficult = crowd or parsing.is_true(row.get("difficult"))
        entries[name, split].boxes.append(Box(class_name, corners, line, difficult, crowd))
    fractions = all(max(box.corners) < 1.5 for entry in entries.values() for box in entry.boxes)
    for entry in entries.values():
        entry.fractions = fractions
        yield entry


def _open_table(text: str, path: Path) -> tuple[_Columns, Iterator[_Row], str]:
    """The columns' roles, the rows below the header, and the delimiter that gave them."""
    widest: _Row = (1, [])
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter, path)
        for line, cells in itertools.islice(rows, _ROWS_ABOVE_HEADER):
            if columns := _named_columns(cells, path, line):
                return columns, (row for row in rows if row[1] != cells), delimiter  # joined files repeat it
            columns = _HEADERLESS.get(len(cells))
            if columns and _fits(cells, columns) and len(cells) >= len(widest[1]) and line <= widest[0]:
                return columns, itertools.chain([(line, cells)], rows), delimiter
            if len(cells) > max(len(widest[1]), 1):
                widest = line, cells
    raise InputError(
        f"{path}:{widest[0]}: expected a header with the columns filename, class, xmin, ymin, xmax and ymax, "
        f"got {', '.join(widest[1]):.200}"
    )


def _rows(text: str, delimiter: str, path: Path) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from error


def _named_columns(header: list[str], path: Path, line: int) -> _Columns | None:
    plain = [re.sub(r"\(.*\)|[\W_]", "", cell).lower() for cell in header]
    columns = {}
    for role, names in _NAMES.items():
        if name := next((name for name in names.split() if name in plain), None):
            columns[role] = plain.index(name)
    form = next((form for form in _BOX_FORMS if columns.keys() >= set(form)), None)
    if form is None or "file" not in columns:
        return None
    for role in ("file", "class", *form):
        if role in columns and plain.count(plain[columns[role]]) > 1:
            raise InputError(f"{path}:{line}: two columns are named {header[columns[role]]!r}")
    for picture_side, box_side in (("width", "w"), ("height", "h")):
        if box_side in form and columns.get(picture_side) == columns[box_side]:
            del columns[picture_side]
    spare = [
        n for n, name in enumerate(plain) if n not in columns.values() and name not in ("", "id", "unnamed0")
    ]
    if "class" not in columns and spare:  # such as `cell_type` or `species`
        if len(spare) > 1:
            choices = ", ".join(header[n] for n in spare)
            raise InputError(f"{path}:{line}: which of {choices} holds the class? Name that column `class`")
        columns["class"] = spare[0]
    return columns


def _fits(cells: list[str], columns: _Columns) -> bool:
    corners = (cells[columns[role]] for role in _BOX_FORMS[0])
    return is_picture(cells[columns["file"]]) and all(re.fullmatch(r"[\d.,-]*", cell) for cell in corners)


def _corners(values: list[str], form: tuple[str, ...], delimiter: str, path: Path, line: int) -> Corners:
    # Where semicolons part the cells, points group thousands; elsewhere commas do.
    mark = "." if delimiter == ";" else ","
    marked = [value for value in values if mark in value]
    if marked and all(re.fullmatch(r"[1-9]\d?[.,]\d{3}(\D\d+)?", value) for value in marked):
        raise InputError(
            f"{path}:{line}: does the '{mark}' in {marked[0]} mark decimals or thousands? "
            "Save numbers without it"
        )
    a, b, c, d = parsing.numbers(
        (value.replace(",", ".") for value in values), path, line, "the box's columns"
    )
    if form[0] == "cx":
        return parsing.centred(a, b, c, d)
    return (a, b, a + c, b + d) if form[0] == "x" else (a, b, c, d)


def _unescaped(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading text as a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", cell)
