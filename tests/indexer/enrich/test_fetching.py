from tests.indexer.sources.reading import picture
from tests.made_up import exported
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
