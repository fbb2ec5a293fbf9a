"""One self-contained HTML page, from sections of sentences, figures and tables."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import jinja2

from sdpstudy.analysis import formats
from sdpstudy.analysis.figures.canvas import Plate
from sdpstudy.analysis.tables import Table

# Longer tables are cut short on the page, and shorter ones than the second number start unfolded.
_MOST_ROWS, _FEW_ROWS = 700, 15
# Lists the files of the last report, so that the next can remove those it no longer makes.
_MANIFEST = ".contents"


@dataclass(frozen=True)
class Section:
    """A heading and what follows it. All text is plain: the page escapes it."""

    title: str
    paragraphs: Sequence[str] = ()
    points: Sequence[str] = ()
    figures: Sequence[Plate] = ()
    tables: Sequence[Table] = ()


def write_page(path: Path, title: str, lead: Sequence[str], sections: Sequence[Section]) -> Path:
    """Write the page, and its figures and tables into the folder with the same name but `.html`.

    Figures are saved as PDF and PNG, and tables as CSV and LaTeX.
    """
    folder = path.with_suffix("")
    folder.mkdir(parents=True, exist_ok=True)
    written: set[str] = set()

    def files(name: str, *suffixes: str) -> list[Path]:
        stem = base = re.sub(r"[^\w-]+", "_", name)[:100]
        while f"{stem}.{suffixes[0]}".lower() in map(str.lower, written):
            stem = f"{base}_{len(written)}" if stem == base else stem + "_"
        written.update(f"{stem}.{suffix}" for suffix in suffixes)
        return [folder / f"{stem}.{suffix}" for suffix in suffixes]

    def links(**targets: Path) -> dict[str, str]:
        return {kind: quote(f"{folder.name}/{file.name}") for kind, file in targets.items()}

    def save_figure(plate: Plate) -> dict:
        pdf, png = files(plate.name, "pdf", "png")
        pdf.write_bytes(plate.render("pdf"))
        png.write_bytes(image := plate.render("png"))
        return {
            "caption": plate.caption,
            "image": base64.b64encode(image).decode(),
            "inches": plate.figure.get_figwidth(),
            "links": links(PDF=pdf, PNG=png),
        }

    def save_table(table: Table) -> dict:
        csv, tex = files(table.name, "csv", "tex")
        formats.write_csv([table.frame], csv)
        tex.write_text(formats.as_latex(table), "utf-8")
        heading, rows = formats.as_text(table, _MOST_ROWS)
        return {
            "caption": table.caption + formats.cut_short(table, len(rows)),
            "heading": heading,
            "rows": rows,
            "unfolded": len(rows) <= _FEW_ROWS,
            "links": links(CSV=csv, LaTeX=tex),
        }

    content = [
        vars(section)
        | {
            "figures": [save_figure(plate) for plate in section.figures],
            "tables": [save_table(table) for table in section.tables],
        }
        for section in sections
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = environment.get_template("page.html").render(title=title, lead=lead, sections=content)
    path.write_text(page, "utf-8")
    _remove_stale(folder, written)
    return path


def _remove_stale(folder: Path, written: set[str]) -> None:
    manifest = folder / _MANIFEST
    earlier = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
    for file in folder.iterdir():
        if file.name in earlier - written:
            file.unlink()
    manifest.write_text("\n".join(sorted(written)), "utf-8")
