import shutil

import pytest

from annotator.errors import PicdexError
from indexer.enrich.annotating import Enricher
from tests.indexer.sources.reading import picture
from tests.made_up import EXAMPLES, collection, exported
from tests.servers.pictures import picture_server


def test_a_failed_picture_is_tried_again_though_its_document_has_not_changed(photos):
    with picture_server() as web:
        photos.create(0)
        photos.put(
            {name: {"caption": f"a {name}", "image": f"{web.url}/{name}", "updated": 1} for name in ("cat", "dog")}
        )
        web.answers["/cat"] = picture((60, 40))
        photos.enrich("--since", "updated", *web.options)
        web.answers["/dog"] = picture((80, 40))
        photos.enrich("--since", "updated", *web.options)
        photos.enrich(*web.options)
    assert sorted(web.asked) == ["/cat", "/dog", "/dog"]
    assert {id: line["width"] for id, line in exported(photos.store).items()} == {"cat": 60, "dog": 80}


def test_seen_words_reach_the_field_and_more_pictures_refit_nothing(photos):
    def add(*names):
        for name in names:
            web.answers[f"/{len(name)}"] = (EXAMPLES / "gallery" / "images" / f"{name}.webp").read_bytes()
        photos.put(
            {f"p{len(name)}": {"title": "From the archive", "image": f"{web.url}/{len(name)}"} for name in names}
        )
        photos.enrich("--write", "--pixels", *web.options)
        return collection(photos.store).manifest().model

    with picture_server() as web:
        photos.create(0)
        assert add("penguin", "owl") == add("strawberry", "elephant")
    assert (photos.ranked("penguins"), photos.ranked("elephant")) == (["p7"], ["p8"])
    hit = photos.hits()["p7"]
    assert Enricher(str(photos.store)).values([hit]) == [hit["_source"]["picdex"]]


def test_a_lost_store_takes_no_seen_word_out_of_the_field_unasked(photos):
    with picture_server() as web:
        photos.create(0)
        for id, name in enumerate(["penguin", "bus"]):
            web.answers[f"/{id}"] = (EXAMPLES / "gallery" / "images" / f"{name}.webp").read_bytes()
            photos.put({f"p{id}": {"title": "From the archive", "image": f"{web.url}/{id}"}})
        photos.enrich("--write", "--pixels", "--keep-model", *web.options)
        before = photos.values()
        shutil.rmtree(photos.store)
        with pytest.raises(PicdexError, match="add --fetch-pictures"):
            photos.enrich("--write")
        photos.enrich("--write", *web.options)
    assert photos.values() == before and photos.ranked("penguin") == ["p0"]
    shutil.rmtree(photos.store)
    photos.enrich("--write", "--no-pixels")
    assert photos.ranked("penguin") == []
