"""What every store promises about writing, blobs and its lock."""

import pickle
import random
import subprocess
import sys
import time

import pytest

from annotator.errors import PicdexError
from annotator.texts import Texts
from search_api.schema.document import Corrections, Derived, Document, Source
from search_api.schema.entries import Entry
from search_api.schema.manifest import FORMAT_VERSION
from search_api.stores.address import open_store
from search_api.stores.base import GenerationGone, StoreLocked, StoreUnavailable
from search_api.stores.match import EVERYTHING, AnyOf, Label, Phrase, Term
from taxonomy.view import Filing
from tests.search_api.stores.samples import entry, ids, manifest, publish, write


@pytest.fixture(params=["embedded", "elasticsearch client", "opensearch client"])
def store_address(request, tmp_path):
    if request.param == "embedded":
        return str(tmp_path / "store")
    if request.param == "elasticsearch client":
        return request.getfixturevalue("server_address")
    server = request.getfixturevalue("server")
    if not server.is_opensearch:
        pytest.skip("the server is not OpenSearch")
    return f"opensearch+{server.url}/{request.getfixturevalue('index_name')}"


@pytest.fixture
def store(store_address):
    return open_store(store_address)


def test_an_empty_store_has_nothing(store):
    assert store.manifest() is None
    assert store.generations() == []
    assert store.get_blobs(["model"]) == {}
    assert list(store.blob_names("")) == []


def test_a_document_comes_back_as_it_was(store):
    document = Document(
        id="a/b ü?#\n" + "x" * 70_000,
        source=Source(
            texts=[Texts(title="富士山", tags=("a", "b")), Texts()],
            extra={"a.b": 1, "": [None, {}], "a": {"c": 1.5}, "big": 2**63 - 1, "_id": "x", "none": []},
        ),
        derived=Derived(keywords=[("fuji", 0.123)], filings={"my.view": Filing([], [("peak", 0.5)])}),
        corrections=Corrections(["fujisan"], filed_out={"my.view": ["a"]}),
    )
    reader = publish(store, [Entry(document, "", {}, [], {})])
    assert reader.get([document.id, "absent", ""]) == {document.id: document}
    assert list(reader.scan()) == [document]
    assert reader.get([]) == {}


def test_keys_and_labels_are_taken_literally(store):
    keys = ["u.s.", "u_s_", ".net", "c++", "a|b", "*", "Ünï", "猫", '"', "a:b", "%2e"]
    reader = publish(store, [entry(n, f"{key} end", [f"#x.{key}"]) for n, key in enumerate(keys)])
    for n, key in enumerate(keys):
        for match in (Term(key), Term(key, 1.0), Phrase((key, "end")), Label(f"#x.{key}")):
            assert ids(reader.search(match, 20)) == [str(n)]
        assert reader.count(EVERYTHING, f"#x.{key}")[1] == {f"#x.{key}": 1}


def test_an_id_written_again_is_replaced(store):
    with store.lock():
        write(store, [entry(7, "heron"), entry(7, "otter", ["#otters"]), entry(8, "otter", ["#otters"])])
        assert store.reader("g1").count(EVERYTHING) == (2, {})
        reader = write(store, [entry(7, "beaver", ["#beavers"]), entry(9, "otter")], delete=["9", "absent"])
        assert ids(reader.search(Term("otter", 1.0), 10)) == ["8"]
        assert reader.count(Term("heron")) == (0, {})
        assert reader.count(EVERYTHING, "#") == (2, {"#otters": 1, "#beavers": 1})
        assert reader.count(Term("otter"), "#") == (1, {"#otters": 1})


def test_a_shipment_can_be_made_elsewhere_and_repeated(store):
    with store.lock(), store.writer("g1") as writer:
        ship = pickle.loads(pickle.dumps(writer.ship))
        for _ in range(2):
            writer.accept(ship([entry(n, "fox") for n in range(10)]))
        writer.commit()
        assert pickle.loads(pickle.dumps(store)).reader("g1").count(Term("fox"))[0] == 10


def test_thousands_of_labels_are_looked_up_at_once(store):
    reader = publish(store, [entry(n, labels=[f"={n}"]) for n in range(0, 3000, 2)])
    found = reader.scan(match=AnyOf(tuple(Label(f"={n}") for n in range(500, 5000))))
    assert sorted(int(document.id) for document in found) == list(range(500, 3000, 2))
    assert len(reader.get([str(n) for n in range(3000)])) == 1500


def test_publishing_swaps_generations(store, store_address):
    publish(store, [entry(1)])
    with store.lock():
        write(store, [entry(2)], "g2")
        assert open_store(store_address).manifest().generation == "g1"
        assert store.generations() == ["g1", "g2"]
        store.publish(manifest(generation="g2"))
        store.drop("g1")
        store.drop("g1")
    assert open_store(store_address).manifest() == manifest(generation="g2")
    assert store.generations() == ["g2"]
    with pytest.raises(GenerationGone):
        store.reader("g1").count(EVERYTHING)
    with pytest.raises(GenerationGone):
        store.reader("g1").get(["1"])


def test_blobs(store):
    blobs = {"model-1": random.Random(0).randbytes(1_300_000), "empty": b"", "thumb-a": b"a", "thumb-ab": b"b"}
    with store.lock():
        pickle.loads(pickle.dumps(store)).put_blobs(blobs)
        store.put_blobs(blobs)
        assert store.get_blobs([*blobs, "absent"]) == blobs
        assert sorted(store.blob_names("")) == sorted(blobs)
        assert sorted(store.blob_names("thumb-")) == ["thumb-a", "thumb-ab"]
        store.delete_blobs(name for name in store.blob_names("") if name != "thumb-a")
        store.delete_blobs(["absent"])
        assert store.get_blobs(blobs) == {"thumb-a": b"a"}


def test_publishing_needs_the_lock(store):
    publish(store, [entry(1)])
    with pytest.raises(StoreUnavailable, match="lock"):
        store.publish(manifest(revision="other"))
    assert store.manifest().revision == "g1"


def test_a_second_writer_is_refused(store, store_address):
    with store.lock():
        write(store, [entry(1)])
        with pytest.raises(StoreLocked, match="try again"), open_store(store_address).lock():
            pass
        store.publish(manifest())
    with open_store(store_address).lock():
        assert store.reader("g1").count(EVERYTHING)[0] == 1


def test_a_killed_run_blocks_nobody(store, store_address):
    publish(store, [entry(1)])
    program = """
import sys
from search_api.stores.address import open_store
store = open_store(sys.argv[1])
with store.lock(), store.writer("g2"):
    print(flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, store_address], **pipes) as run:
        assert run.stdout.readline() == b"\n"
        run.kill()
    start = time.monotonic()
    with store.lock():
        assert time.monotonic() - start < 20, "it waited for the lease"
        assert write(store, [entry(2)], "g2").count(EVERYTHING)[0] == 1
    assert store.manifest().generation == "g1"


def test_a_failed_first_run_leaves_nothing(store):
    with pytest.raises(KeyError), store.lock():
        write(store, [entry(1)])
        store.put_blobs({"model": b"x"})
        raise KeyError
    assert (store.manifest(), store.generations(), list(store.blob_names(""))) == (None, [], [])


def test_a_newer_format_is_refused_and_left_alone(store):
    with store.lock():
        write(store, [entry(1)])
        store.publish(manifest(format=FORMAT_VERSION + 1, views="of another shape"))
    with pytest.raises(PicdexError, match="upgrade picdex"):
        store.manifest()
    with pytest.raises(PicdexError, match="upgrade picdex"), store.lock():
        pass
    assert store.generations() == ["g1"]
