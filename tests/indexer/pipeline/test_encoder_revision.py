"""An encoder that changes under its name: vectors of two models never mix."""

import json
import shutil

import pytest
from huggingface_hub import constants, hf_hub_download
from msgspec import structs

from annotator.errors import PicdexError
from annotator.model.encoder import MODEL_FILES, load_encoder, load_fitted_encoder
from annotator.model.word_model import WordModel
from annotator.networks.files import TOKENIZER_FILE
from annotator.settings import DEFAULT_ENCODER, DEFAULT_ENCODER_REVISION
from indexer.library import Library
from indexer.options import Choices
from indexer.pipeline import packed
from tests.made_up import collection, index, jsonl, picdex, records

FIRST, SECOND = "1" * 40, "2" * 40


@pytest.fixture(scope="module")
def files():
    names = (MODEL_FILES[0], TOKENIZER_FILE)
    return [hf_hub_download(DEFAULT_ENCODER, name, revision=DEFAULT_ENCODER_REVISION) for name in names]


def write_encoder(folder, files, changed=False):
    """A changed one gives each word another's token, and so other vectors."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(files[0], folder / "model.onnx")
    shutil.copyfile(files[1], folder / TOKENIZER_FILE)
    if changed:
        tokenizer = json.loads((folder / TOKENIZER_FILE).read_bytes())
        vocabulary = tokenizer["model"]["vocab"]
        words = [word for word in vocabulary if word.isalpha()]
        vocabulary.update(zip(words, [vocabulary[word] for word in reversed(words)], strict=True))
        (folder / TOKENIZER_FILE).write_text(json.dumps(tokenizer))
    return str(folder)


@pytest.fixture
def release(files, tmp_path, monkeypatch):
    """Moves a model's main branch in the hub's cache, as another program's download would."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    def release(name, commit, changed=False):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        write_encoder(repository / "snapshots" / commit, files, changed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    return release


def model_in(store):
    opened = collection(store)
    return WordModel.from_bytes(packed.fetch(opened.store, opened.manifest()).words)


def agreement(model, encoder):
    return (encoder.encode(model.terms) * model.encoded).sum(axis=1).min()


def test_the_default_encoder_is_pinned(release):
    release(DEFAULT_ENCODER, DEFAULT_ENCODER_REVISION)
    release(DEFAULT_ENCODER, SECOND, changed=True)
    assert load_encoder(DEFAULT_ENCODER).revision == DEFAULT_ENCODER_REVISION


def test_a_collection_keeps_its_revision_until_another_is_named(release, store_address, tmp_path):
    release("some/model", FIRST)
    index(store_address, jsonl(tmp_path / "1.jsonl", records(12)), choices=Choices(encoder="some/model"))
    release("some/model", SECOND, changed=True)
    more = jsonl(tmp_path / "2.jsonl", records(12, 12, "otter"))
    index(store_address, more, choices=Choices(encoder="some/model"), refit=True)

    assert json.loads(picdex("status", "--json", "--store", store_address).stdout)["encoder_revision"] == FIRST
    assert agreement(model_in(store_address), load_encoder("some/model", FIRST)) > 0.9

    Library(store_address).rebuild(Choices(encoder=f"some/model@{SECOND}"))
    assert agreement(model_in(store_address), load_encoder("some/model", SECOND)) > 0.9


def test_a_changed_folder_builds_no_view_until_a_refit_encodes_all_anew(files, store, tmp_path):
    folder = write_encoder(tmp_path / "encoder", files)
    index(store, jsonl(tmp_path / "1.jsonl", records(12)), choices=Choices(encoder=folder))
    model = model_in(store)
    of_format_1 = structs.replace(model.settings, encoder_revision=""), model.terms, model.encoded
    assert load_fitted_encoder(*of_format_1)

    write_encoder(tmp_path / "encoder", files, changed=True)
    with pytest.raises(PicdexError, match="has changed"):
        load_fitted_encoder(*of_format_1)
    (tmp_path / "terms.txt").write_text("dog\nboat\n")
    create = ("view", "create", "mine", "--terms", tmp_path / "terms.txt", "--store", store)
    assert "picdex rebuild" in picdex(*create, check=False).stderr

    Library(str(store)).rebuild()
    assert agreement(model_in(store), load_encoder(folder)) > 0.9
    picdex(*create)
