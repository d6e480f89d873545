"""Builds examples/gallery. Run `python examples/source/build.py`; it needs Playwright and Chromium."""

import io
import shutil
import tomllib
from pathlib import Path
from typing import Any

from drawing import Drawing, read_drawings
from jinja2 import Environment, FileSystemLoader
from PIL import Image
from playwright.sync_api import sync_playwright

SOURCE = Path(__file__).parent
SITE = SOURCE.parent / "gallery"
SCALE = 6
HEIGHT = 100 * SCALE
FURNITURE = {"logo", "advert"}


def write_images(drawings: dict[str, Drawing], with_thumbnail: set[str]) -> None:
    folder = SITE / "images"
    (folder / "small").mkdir(parents=True, exist_ok=True)
    Image.new("RGBA", (1, 1)).save(folder / "pixel.gif")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, drawing in drawings.items():
            page.set_viewport_size({"width": drawing.width * SCALE, "height": HEIGHT})
            page.set_content(f'<body style="margin: 0">{drawing.svg}')
            image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            if name in FURNITURE:
                image = image.reduce(SCALE)
            image.save(folder / f"{name}.webp", quality=88, method=6)
            if name in with_thumbnail:
                image.reduce(3).save(folder / "small" / f"{name}.webp", quality=85, method=6)


def read_pictures(drawings: dict[str, Drawing]) -> list[dict[str, Any]]:
    rows = [line.split(" | ") for line in (SOURCE / "pictures.txt").read_text("utf-8").splitlines()[1:]]
    return [
        {
            "page": page,
            "name": name,
            "title": title,
            "caption": caption,
            "tags": tags.split(", "),
            "width": drawings[name].width * SCALE,
        }
        for page, name, title, caption, tags in rows
    ]


def write_pages(site: dict[str, Any], pictures: list[dict[str, Any]]) -> None:
    templates = Environment(loader=FileSystemLoader(SOURCE), autoescape=True, trim_blocks=True)

    def write(name: str, **values: Any) -> None:
        html = templates.get_template("page.html.j2").render(site, height=HEIGHT, **values)
        (SITE / f"{name}.html").write_text(html.strip() + "\n", "utf-8")

    write("index", kind="home", title="A picture magazine", intro="Bright pictures of nearly everything.")
    for name, section in site["sections"].items():
        shown = [picture for picture in pictures if picture["page"] == name]
        write(name, pictures=shown, **section)
        for number, picture in enumerate(shown if section["kind"] == "album" else []):
            noise = {key: site[key][number % len(site[key])] for key in ("gear", "noisy_tags")}
            comments = site["comments"][number % 3 :][:2]
            write(picture["name"], kind="picture", title=picture["title"], picture=picture, comments=comments, **noise)


def write_labels(pictures: list[dict[str, Any]]) -> None:
    rows = (f"gallery/images/{each['name']}.webp,{'; '.join(each['tags'])},{each['page']}\n" for each in pictures)
    (SITE.parent / "labels.csv").write_text("image,labels,class\n" + "".join(rows), "utf-8")


def main() -> None:
    site = tomllib.loads((SOURCE / "site.toml").read_text("utf-8"))
    drawings = read_drawings(SOURCE / "drawings")
    pictures = read_pictures(drawings)
    in_galleries = {picture["name"] for picture in pictures if site["sections"][picture["page"]]["kind"] == "gallery"}
    write_images(drawings, in_galleries)
    write_pages(site, pictures)
    write_labels(pictures)


if __name__ == "__main__":
    main()
