"""The made-up inputs of the released stores."""

import csv
from io import BytesIO

from PIL import Image

from tests.archives import archive

SCENES = {
    "dog": ["on the beach", "with a red ball", "asleep in its kennel", "on a leash in the park"],
    "cat": ["on a sofa", "with a kitten", "at the window", "asleep in a basket"],
    "horse": ["in a meadow", "with a foal", "in the stable", "at a fence"],
    "boat": ["in the harbour", "with a white sail", "at the pier", "at anchor in the bay"],
    "train": ["at the station", "on a bridge", "in a tunnel", "at the platform"],
    "tulip": ["in a vase", "in the garden", "with red petals", "beside a rose"],
    "pizza": ["with cheese", "in the oven", "with tomato and basil", "on a plate"],
    "guitar": ["on the stage", "at a concert", "beside a drum", "beside a piano"],
}
BIRDS = ["heron", "egret", "swan", "goose", "duck", "kingfisher"]
HEADINGS = ["Object Number", "Image", "Title", "Description", "Keywords", "Photographer", "Licence", "Date"]
BANNER = '<img src="/banner.png" width="640" height="480" alt="Friends of the marsh">'
PROSE = "<p>" + "We walked along the marsh all morning and counted the wading birds in the reeds. " * 4 + "</p>"
FILES = {
    "words.toml": 'banned = ["acme"]\nprotected = ["nikon"]\nsynonyms = [["couch", "sofa"]]\n',
    "terms.txt": "".join(f"{term}\n" for term in [*SCENES, "kitten", "harbour", "heron", "swan", "rose", "piano"]),
    "tree.txt": "Animals > Dog\nAnimals > Cat\nAnimals > Horse\nAnimals > Heron\nTransport > Boat\n"
    "Transport > Train\nThings > Guitar\nThings > Pizza\nThings > Tulip\n",
    "log.csv": "user,query,count\nann@example.org,dog,5\nann@example.org,cat,2\nann@example.org,tulip,1\n"
    "bo.lind@example.org,boat,3\nbo.lind@example.org,train,3\nbo.lind@example.org,pizza,1\n",
    "more.jsonl": '{"id": "fuji", "title": "富士山", "alt": "Café below the mountain", "box": {"row": [1, 2.5]}, '
    '"image_url": "https://photos.example/fuji.jpg", "page_url": "https://photos.example/fuji", '
    '"text": "Snow lies on the summit.", "width": 800, "height": 600, "date": "c. 1890"}\n{"id": "blank"}\n',
}


def picture(number):
    """Each number gives other bytes."""
    data = BytesIO()
    Image.new("RGB", (320, 240), (number * 37 % 256, number * 91 % 256, number)).save(data, "PNG")
    return data.getvalue()


def page(title, *figures, more=""):
    body = "".join(f'<figure><img src="{src}"><figcaption>{text}</figcaption></figure>{PROSE}' for src, text in figures)
    return f"<html><title>{title}</title><body><article><h1>{title}</h1>{PROSE}{more}{PROSE}{body}</article>".encode()


def write_archive(path, responses):
    return archive(path, responses, date="2015-03-04T05:06:07Z")


def crawl():
    """A site with a banner on every page and a heron on two, and the site that gets blocked."""
    responses = {"https://marsh.example/banner.png": picture(100)}
    for number, bird in enumerate(BIRDS):
        figures = [(f"/{bird}.png", f"A {bird} in the reeds")]
        figures += [("/heron.png", "The grey heron again, fishing")] if bird == "egret" else []
        responses[f"https://marsh.example/walk-{number}"] = page(f"Walk {number}", *figures, more=BANNER)
        responses[f"https://marsh.example/{bird}.png"] = picture(101 + number)
    responses["https://adverts.example/"] = page("Offers", ("/mattress.png", "A cheap mattress"))
    return responses


def captions():
    scenes = [(subject, scene) for subject, scenes in SCENES.items() for scene in scenes]
    return {
        f"{number:03}": (subject, f"A {subject} {scene}") for number, (subject, scene) in enumerate(scenes, start=1)
    }


def write_all(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    write_archive(folder / "crawl.warc.gz", crawl())
    for name in ("scans", "site"):
        (folder / name).mkdir()
    (folder / "site" / "index.html").write_bytes(page("The coast", ("lighthouse.png", "A lighthouse on a cliff")))
    (folder / "site" / "lighthouse.png").write_bytes(picture(120))
    with (folder / "catalogue.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*HEADINGS, "Medium", "Donor"])
        for id, (subject, caption) in captions().items():
            (folder / "scans" / f"{id}.png").write_bytes(picture(int(id)))
            tags = f"{subject}; acme; nikon" if int(id) % 4 == 1 else subject
            described = [id, f"scans/{id}.png", subject.capitalize(), caption, tags]
            table.writerow([*described, "Ada Example", "CC0", f"{1980 + int(id)}-05-17", "slide", f"donor-{id}"])
