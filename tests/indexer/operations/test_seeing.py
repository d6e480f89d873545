"""Pixels through the whole chain, with the real picture model and the sample site's drawings."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import pytest
from msgspec import structs

from annotator.settings import DEFAULT_PIXEL_MODEL
from annotator.vision.pixel_model import PixelModel
from indexer.library import WAITING, Execution, Library
from indexer.operations import checking, seeing
from indexer.options import Choices
from indexer.pipeline.embeddings import EMBEDDING_PREFIX
from indexer.service import LocalService
from search_api.corrections.change import Change
from search_api.query import Query
from search_api.stores.base import TABLE_PREFIX, StoreDamaged, StoreLocked
from taxonomy.recipe import terms_recipe, tree_recipe
from tests.made_up import EXAMPLES, collection, exported, index, jsonl, picdex

PIXELS = Choices(encoder="none", pixels=True)
DRAWINGS = ["penguin", "owl", "flamingo", "elephant", "strawberry", "pizza", "bus", "tractor", "lighthouse", "cactus"]
TAGS = {"pizza": ["pizza", "dog", "Naples"], "elephant": ["elephant", "zoo"]}


def table(folder, names, tags=TAGS):
    """Neither the ids nor the files' names say what is drawn."""
    folder.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(EXAMPLES / "gallery" / "images" / f"{name}.webp", folder / f"{id_of(name)}.webp")
    rows = [{"id": id_of(name), "image_url": f"{id_of(name)}.webp", "tags": tags.get(name, [])} for name in names]
    return jsonl(folder / "rows.jsonl", rows)


def id_of(name):
    return str(int.from_bytes(name.encode()) % 99_991)


def names_found(store, words, **options):
    by_id = {id_of(name): name for name in [*DRAWINGS, "penguins", "swan"]}
    return [by_id[image.id] for image in collection(store).search(Query(q=words, **options)).results]


def seen_words(store, name):
    return {each["term"] for each in exported(store)[id_of(name)]["suggested"] if each.get("seen")}


def blobs(store, prefix):
    return set(collection(store).store.blob_names(prefix))


@pytest.fixture
def encoded():
    """Counts the pictures that the model encodes."""
    with patch.object(PixelModel, "encode_picture", autospec=True, side_effect=PixelModel.encode_picture) as spy:
        yield spy


@pytest.fixture(scope="module")
def seen(module_store_address, tmp_path_factory):
    summary = index(module_store_address, table(tmp_path_factory.mktemp("drawings"), DRAWINGS), choices=PIXELS)
    assert summary.pictures.seen == len(DRAWINGS)
    return module_store_address


@pytest.fixture
def small(tmp_path):
    index(tmp_path / "store", table(tmp_path / "in", DRAWINGS[:4]), choices=PIXELS)
    return tmp_path / "store"


def test_a_picture_without_text_is_found_as_related_by_what_it_shows(seen):
    reply = collection(seen).search("penguin")
    assert (reply.result_count, reply.exact_count) == (1, 0)
    assert (reply.results[0].id, reply.results[0].related_by) == (id_of("penguin"), ["the picture"])
    assert set(names_found(seen, "birds")) == {"penguin", "owl", "flamingo"}
    assert names_found(seen, "penguin", exact=True) == names_found(seen, "submarine") == []
    assert {"penguin", "bird"} <= seen_words(seen, "penguin")


def test_the_picture_drops_a_false_word_and_leaves_a_name_alone(seen):
    verdicts = {
        each.term: each for each in LocalService(collection(seen)).explain(id_of("pizza"), "default").candidates
    }
    assert (verdicts["dog"].side, verdicts["dog"].reason) == ("dropped", "the picture does not show it")
    assert (verdicts["pizza"].side, verdicts["pizza"].reason) == ("kept", "the picture shows it")
    assert verdicts["naples"].side == "kept"
    assert "pizza" not in seen_words(seen, "pizza")  # it is a keyword already


def test_a_persons_view_takes_what_pictures_show_and_not_what_they_refute(seen):
    Library(seen).create_views({"mine": tree_recipe([["Birds"], ["Dogs"], ["Submarines"]])})
    assert {each.name: each.count for each in collection(seen).tree("mine").children if each.count} == {"Birds": 3}
    assert collection(seen).image(id_of("owl"), "mine").filed_because == ["Its picture shows “Birds”."]


def test_a_keyword_that_the_picture_shows_is_not_suggested_as_well(seen):
    for line in exported(seen).values():
        assert {each["term"] for each in line["keywords"]}.isdisjoint(each["term"] for each in line["suggested"])


def test_a_refuted_word_implies_nothing(tmp_path):
    names = ["apple", "dog", "cat", "fox", "elephant", "bus"]
    tags = {name: [name] for name in names} | {"apple": ["apple", "dog"]}
    index(tmp_path / "store", table(tmp_path / "in", names, tags), choices=Choices(pixels=True))
    found = {image.id for image in collection(tmp_path / "store").search("animal").results}
    assert found == set(map(id_of, ["dog", "cat", "fox", "elephant"]))
    assert not any("Animals" in path for path in exported(tmp_path / "store")[id_of("apple")]["categories"])


def test_a_wide_search_takes_a_description_but_guesses_nobodys_identity(seen):
    assert names_found(seen, "a tall tower that shines over the sea at night", wide=True)[0] == "lighthouse"
    assert names_found(seen, "something for ploughing", wide=True)[0] == "tractor"
    assert names_found(seen, "woman", wide=True) == names_found(seen, "muslim", wide=True) == []


def test_an_ordinary_search_does_not_open_the_model(seen):
    with patch("annotator.vision.pixel_model.find_model", side_effect=AssertionError):
        assert names_found(seen, "bus") == names_found(seen, "bus", wide=True)[:1] == ["bus"]


def test_related_pictures_look_alike(tmp_path):
    tags = {"penguin": ["tail"], "bus": ["tail"]}
    index(tmp_path / "store", table(tmp_path / "in", [*DRAWINGS, "penguins"], tags), choices=PIXELS)
    related = [image.id for image in collection(tmp_path / "store").related(id_of("penguin"))]
    assert related[0] == id_of("penguins")
    assert id_of("bus") not in related


def test_a_collection_without_text_gets_named_classes(tmp_path):
    names = sorted(path.stem for path in (EXAMPLES / "gallery" / "images").glob("*.webp") if path.stat().st_size > 4000)
    index(tmp_path / "store", table(tmp_path / "in", names, {}), choices=Choices(pixels=True))
    lines = exported(tmp_path / "store")
    for name, wanted in [("owl", "Birds"), ("elephant", "Animals"), ("strawberry", "Fruit")]:
        assert any(step.startswith(wanted) for path in lines[id_of(name)]["categories"] for step in path), name


def test_seen_words_are_given_and_found_in_the_collections_language(tmp_path):
    captions = ["Ein Vogel sitzt auf dem Baum", "Der Vogel fliegt über das Haus", "Ein Boot liegt auf dem Wasser"]
    others = jsonl(tmp_path / "texts.jsonl", [{"id": f"t{n}", "caption": text} for n, text in enumerate(captions * 2)])
    store = tmp_path / "store"
    index(store, table(tmp_path / "in", DRAWINGS[:4], {}), others, choices=Choices(pixels=True))
    assert "Vogel" in seen_words(store, "owl")
    for query, name in [("Vögel", "owl"), ("Elefant", "elephant"), ("penguin", "penguin")]:
        assert id_of(name) in {image.id for image in collection(store).search(query).results}, query


def test_no_picture_is_encoded_twice(tmp_path, encoded):
    store, rows = tmp_path / "store", table(tmp_path / "in", DRAWINGS[:4])
    copy = jsonl(tmp_path / "in" / "copy.jsonl", [{"id": "copy", "image_url": f"{id_of('owl')}.webp"}])
    index(store, rows, copy, choices=PIXELS)
    assert encoded.call_count == 4
    assert index(store, rows).pictures.seen == 0
    Library(str(store)).rebuild()
    assert index(store, rows, copy, replace=True).pictures.seen == 0  # they were published with the text
    assert not index(store, rows, choices=Choices(pixel_model=DEFAULT_PIXEL_MODEL)).refitted
    Library(str(tmp_path / "other")).rebuild(source=collection(store).store)
    index(tmp_path / "other", rows, copy, replace=True)
    assert encoded.call_count == 4
    assert (
        collection(store).search("owl").result_count == collection(tmp_path / "other").search("owl").result_count == 2
    )


def test_a_copy_in_another_store_has_the_saved_embeddings(seen, tmp_path):
    Library(str(tmp_path / "copy")).rebuild(source=collection(seen).store)
    assert blobs(tmp_path / "copy", EMBEDDING_PREFIX) == blobs(seen, EMBEDDING_PREFIX) != set()


def test_a_new_or_changed_picture_is_seen_without_a_refit(small, tmp_path):
    before = collection(small).manifest()
    rows = table(tmp_path / "in", DRAWINGS[:4])
    shutil.copy(EXAMPLES / "gallery" / "images" / "bus.webp", tmp_path / "in" / f"{id_of('owl')}.webp")
    assert index(small, rows).pictures.seen == 1
    assert collection(small).manifest().model == before.model
    assert names_found(small, "owl") == []
    assert names_found(small, "bus") == names_found(small, "a red double-decker", wide=True)[:1] == ["owl"]


def test_text_is_served_first_and_a_stopped_run_resumes(tmp_path, encoded):
    store, rows = tmp_path / "store", table(tmp_path / "in", DRAWINGS[:4])

    def stop_halfway(stage, done, total):
        if stage == seeing.LOOKING and done:
            assert names_found(store, "elephant") == ["elephant"]
            with collection(store).store.lock():  # it is free meanwhile
                raise KeyboardInterrupt

    with patch.object(seeing, "PICTURES_A_TASK", 2), pytest.raises(KeyboardInterrupt):
        index(store, rows, choices=PIXELS, execution=Execution(progress=stop_halfway))
    assert encoded.call_count == 2
    assert Library(str(store)).rebuild().pictures.seen == encoded.call_count == 4


@pytest.mark.cluster
def test_workers_see_what_one_process_does(small, tmp_path):
    index(tmp_path / "other", tmp_path / "in" / "rows.jsonl", choices=PIXELS, execution=Execution(workers=2))
    assert exported(tmp_path / "other") == exported(small)


def test_seeing_and_a_correction_wait_for_each_other(tmp_path, store_address):
    index(store_address, table(tmp_path / "in", DRAWINGS[:4]), choices=PIXELS, execution=Execution(sees=False))
    other, waits = ExitStack(), []

    def get_in_the_way(stage, done, total):
        if stage == seeing.LOOKING and done == total:
            Library(store_address).correct({id_of("owl"): Change(remove=("owl",))})
            other.enter_context(collection(store_address).store.lock())
        if stage == WAITING:
            waits.append(other.close())

    library = Library(store_address, Execution(progress=get_in_the_way))
    assert library.see().seen == 4
    assert "bird" in seen_words(store_address, "owl") and "owl" not in seen_words(store_address, "owl")
    other.enter_context(collection(store_address).store.lock())
    with patch("indexer.library.CORRECTION_PATIENCE", 0), pytest.raises(StoreLocked):
        library.correct({id_of("owl"): Change(undo=True)})
    assert library.correct({id_of("owl"): Change(undo=True)}) == 1
    assert len(waits) == 2 and "owl" in seen_words(store_address, "owl")


def table_bytes(store):
    return sum(map(len, collection(store).store.get_blobs(blobs(store, TABLE_PREFIX)).values()))


def test_a_picture_that_was_changed_leaves_no_embedding_unless_another_image_took_it(small, tmp_path, encoded):
    before, files = table_bytes(small), {name: tmp_path / "in" / f"{id_of(name)}.webp" for name in DRAWINGS}
    shutil.copy(files["owl"], files["penguin"])
    shutil.copy(EXAMPLES / "gallery" / "images" / "bus.webp", files["owl"])
    encoded.reset_mock()
    assert not index(small, tmp_path / "in" / "rows.jsonl", refit=False).refitted
    assert (len(blobs(small, EMBEDDING_PREFIX)), table_bytes(small), encoded.call_count) == (4, before, 1)
    assert names_found(small, "owl") == ["penguin"]


def test_a_withdrawn_picture_leaves_no_embedding(small):
    before = table_bytes(small)
    Library(str(small)).block([id_of("owl")])
    assert (len(blobs(small, EMBEDDING_PREFIX)), table_bytes(small)) == (3, before * 3 // 4)
    assert "penguin" in seen_words(small, "penguin")
    assert "penguin" in {each.term for each in collection(small).image(id_of("penguin")).suggested}


@pytest.mark.parametrize("left", [None, b"x" * 333, b"x" * 800], ids=["missing", "cut", "overwritten"])
def test_a_damaged_table_is_noticed_through_later_changes_and_mended(small, tmp_path, encoded, left):
    library, (name,) = Library(str(small)), blobs(small, TABLE_PREFIX)
    library.store.delete_blobs([name])
    library.store.put_blobs({name: left} if left else {})
    assert library.delete([id_of("owl")]) == [id_of("owl")]
    index(small, table(tmp_path / "more", ["bus"]), refit=False)
    assert checking.check(library.store).faults == ["a table of its pictures' embeddings is missing or damaged"]
    with pytest.raises(StoreDamaged, match="picdex rebuild"):
        names_found(small, "penguin", wide=True)
    encoded.reset_mock()
    assert library.rebuild().lost == checking.check(library.store).faults == []
    assert names_found(small, "a pink bird on one leg", wide=True)[0] == "flamingo"
    assert encoded.call_count == 0


def test_a_picture_whose_thumbnail_was_lost_leaves_no_embedding_either(small):
    library, before = Library(str(small)), table_bytes(small)
    library.store.delete_blobs([collection(small).answer(lambda now: now.document(id_of("owl")).source.thumbnail)])
    assert library.rebuild().lost
    library.delete([id_of("owl")])
    assert (len(blobs(small, EMBEDDING_PREFIX)), table_bytes(small)) == (3, before * 3 // 4)


def test_a_person_can_remove_a_seen_word(small):
    Library(str(small)).correct({id_of("owl"): Change(remove=("owl",))})
    assert "owl" not in names_found(small, "owl", wide=True)
    assert "owl" not in seen_words(small, "owl")
    assert "owl" in names_found(small, "bird")


def test_only_a_public_views_terms_are_looked_for(tmp_path):
    small = tmp_path / "store"
    index(small, table(tmp_path / "in", ["bus", "elephant"]), choices=PIXELS)
    library = Library(str(small))
    private = structs.replace(terms_recipe(["pachyderm"]), private=True)
    library.create_views({"open": terms_recipe(["double-decker", "nurse"]), "secret": private})
    library.rebuild()
    looked_for = collection(small).answer(lambda now: now.lexicon.seen).values()
    assert "double-decker" in looked_for
    assert {"pachyderm", "nurse"}.isdisjoint(looked_for)
    assert names_found(small, "double-decker") == ["bus"]


def test_pixels_are_on_for_a_new_collection_and_asked_for_in_an_old_one(tmp_path, monkeypatch):
    monkeypatch.delenv("PICDEX_PIXELS")
    rows, new, old = table(tmp_path / "in", DRAWINGS[:2]), tmp_path / "new", tmp_path / "old"
    assert "2 pictures seen" in picdex("index", rows, "--store", new, "--encoder", "none").stderr
    picdex("index", rows, "--store", old, "--encoder", "none", "--no-pixels")
    assert "pictures" not in picdex("index", rows, "--store", old).stderr
    shutil.rmtree(tmp_path / "in")
    assert "2 pictures seen" in picdex("rebuild", "--store", old, "--pixels").stderr
    assert names_found(old, "owl") == ["owl"]
    picdex("rebuild", "--store", old, "--no-pixels")
    assert names_found(old, "owl") == names_found(old, "owl", wide=True) == []


def test_without_the_model_a_run_says_so_once_and_stands_as_text(tmp_path):
    rows, store = table(tmp_path / "in", DRAWINGS[:4]), tmp_path / "store"
    said = picdex("index", rows, "--store", store, "--encoder", "none", "--pixel-model", tmp_path / "in").stderr
    assert said.count("Cannot load the picture model") == 1
    assert "--no-pixels" in said
    assert names_found(store, "elephant") == ["elephant"]


def test_a_collection_without_pictures_never_asks_for_the_model(tmp_path):
    stages = []
    execution = replace(Execution(), progress=lambda stage, *_: stages.append(stage))
    index(
        tmp_path / "store",
        jsonl(tmp_path / "a.jsonl", [{"id": "1", "title": "Owl"}]),
        choices=PIXELS,
        execution=execution,
    )
    assert stages
    assert not [stage for stage in stages if "pictur" in stage or "download" in stage]
