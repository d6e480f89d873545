"""Random sequences of changes, against a simple model of what must be there and what must be public."""

import random
from pathlib import Path

import pytest

from indexer.library import Library
from taxonomy import edits
from taxonomy.recipe import tree_recipe
from tests.indexer.operations.files import shown, table, visible
from tests.made_up import THEMES, collection, exported, found, picdex

IDS = ["1", "007", "-5a", "a b", "é", "6", "7", "8"]
COLUMNS = ("image_url", "title", "credit", "tags", "description", "price")
WORDS = [word for theme in THEMES[:2] for word in theme]
FORMATS = ("csv", "xlsx", "jsonl")


class Owner:
    """Each step changes the store and the model alike. `description` is held back once, and `price` is unmapped."""

    def __init__(self, store, seed):
        self.store, self.chance, self.steps = store, random.Random(seed), 0
        self.images, self.blocked, self.class_name = {}, set(), "Dog"
        self._send(IDS[:6], COLUMNS, "--column", "caption=")
        Library(store).create_views({"mine": tree_recipe([("Dog",), ("Boat",)])})
        (self.class_id,) = (each.id for each in collection(store).view("mine").classes.values() if each.name == "Dog")

    def index(self):
        self._send(self._some_ids(), COLUMNS)

    def update_partly(self):
        ids = self.chance.sample(sorted(self.images), 2)
        self._send(ids, self.chance.sample(COLUMNS[1:], self.chance.randint(1, 2)))

    def export_and_index(self):
        path = Path(f"export.{self.chance.choice(FORMATS)}")
        picdex("export", "-o", path)
        image = self.images[self.chance.choice(sorted(self.images))]
        if image["title"] and path.suffix != ".xlsx":
            title = self._cell("", "title")
            path.write_text(path.read_text().replace(f'"{image["title"]}"', f'"{title}"'))
            image["title"] = title
        picdex("index", path, "--strict")

    def delete(self):
        if len(self.images) > 3:
            picdex("delete", "--", self._take())

    def block(self):
        if len(self.images) > 3 and len(self.blocked) < 2:
            self.blocked.add(id := self._take())
            picdex("block", "--", id)

    def edit_view(self):
        self.class_name = f"Friends {self.steps}"
        Library(self.store).edit_view("mine", lambda view: edits.rename(view, self.class_id, self.class_name))

    def rebuild(self):
        picdex("rebuild")

    def check(self):
        lines, public = exported(self.store), shown()
        assert lines.keys() == public.keys() == self.images.keys()
        for id, image in self.images.items():
            assert {name: "".join(lines[id].get(name, "")) for name in COLUMNS} == image
            assert all("".join(public[id][name]) == image[name] for name in COLUMNS[:4])
        assert "secret" not in visible() and not found(self.store, "secret")
        for word in self.chance.sample(WORDS, 4):
            having = {id for id, image in self.images.items() if word in [*image["title"].split(), image["tags"]]}
            assert found(self.store, word) == having
        assert collection(self.store).view("mine").get(self.class_id).name == self.class_name

    def _some_ids(self):
        return self.chance.sample(IDS, 3)

    def _take(self):
        del self.images[id := self.chance.choice(sorted(self.images))]
        return id

    def _cell(self, id, column):
        self.steps += 1
        word = self.chance.choice(WORDS)
        values = {
            "image_url": f"https://a.example/{id and IDS.index(id)}.jpg",
            "title": f"{word} {self.steps}",
            "tags": word,
        }
        return values.get(column, f"Studio {self.steps}" if column == "credit" else f"secret {self.steps}")

    def _send(self, ids, columns, *options):
        lines = [",".join(("id", *columns))]
        for id in ids:
            row = {name: self._cell(id, name) * (name == "image_url" or self.chance.random() < 0.8) for name in columns}
            lines.append(",".join((id, *row.values())))
            if id not in self.blocked:
                self.images[id] = self.images.get(id, {}) | row
        picdex(
            "index", table(f"day-{self.steps}.{self.chance.choice(FORMATS)}", "\n".join(lines)), "--strict", *options
        )


STEPS = (Owner.index, Owner.update_partly, Owner.export_and_index) * 2
STEPS += (Owner.delete, Owner.block, Owner.edit_view, Owner.rebuild)


@pytest.mark.parametrize("seed", range(3))
def test_the_store_follows_the_model(seed, store):
    owner = Owner(store, seed)
    for step in owner.chance.sample(STEPS * 2, 2 * len(STEPS)):
        print(step.__name__)  # shown if the test fails
        step(owner)
        owner.check()
