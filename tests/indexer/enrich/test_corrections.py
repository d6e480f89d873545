from tests.made_up import exported, picdex


def test_the_next_run_writes_a_correction_though_the_document_is_unchanged(photos):
    photos.create().enrich("--write", "--since", "updated")
    wrong = exported(photos.store)["i0"]["keywords"][0]["term"]
    picdex("correct", "i0", "--add", "zeppelin", "--remove", wrong, "--store", photos.store)
    photos.enrich("--write", "--since", "updated")
    keywords = photos.values()["i0"]["keywords"]
    assert ("zeppelin" in keywords, wrong in keywords) == (True, False)
