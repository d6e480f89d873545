import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from annotator import Annotator, Settings, Texts
from annotator.errors import PicdexError
from annotator.keywords.annotate import annotate
from annotator.keywords.cluster_graph import cut_images
from annotator.keywords.explain import explain
from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.vectors import discounted_pmi, ridge_fit
from annotator.model.word_model import WordModel
from annotator.parameters import BY_METHOD, Cut, Parameters
from annotator.query.levels import TOP_LEVEL
from annotator.settings import DEFAULT_ENCODER
from tests.annotator.collection import Collection, images_of

THEMES = [
    ["beach", "sand", "wave", "ocean", "surfboard", "palm", "shell", "pier"],
    ["kitchen", "oven", "sink", "kettle", "pan", "spoon", "bread", "knife"],
    ["train", "track", "station", "platform", "engine", "carriage", "tunnel", "signal"],
]


def themed(count):
    generator = random.Random(1)
    return [Texts(tags=tuple(generator.sample(THEMES[n % 3], 5))) for n in range(count)]


@pytest.fixture(scope="module")
def collection():
    return Collection(themed(240))


def results(annotated):
    return list(
        zip(annotated.keywords, annotated.words, annotated.levels, annotated.counts.toarray().tolist(), strict=True)
    )


def test_results_do_not_depend_on_order_batches_or_storing(collection):
    images = collection.images[:20] + images_of(["Unseen Cafés near Ulan Bator", "a cafe by a sea lion", ""])
    expected = results(annotate(collection.model, images))
    restored = WordModel.from_bytes(collection.model.to_bytes())
    assert [results(annotate(restored, [image]))[0] for image in reversed(images)] == expected[::-1]
    assert "ulan bator" in dict(expected[20][0])


def test_fitting_repeats_exactly_under_any_hash_seed():
    code = (
        "import hashlib; from tests.annotator.model.test_model import *;"
        "model = Annotator.fit([*themed(60), 'Die Hunde und der Hut', 'a sea lion']);"
        "print(hashlib.sha1(model.to_bytes()).hexdigest())"
    )
    root = Path(__file__).parents[3]
    runs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=root, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert runs[0] == runs[1]


def test_the_cut_drops_a_tag_that_does_not_belong(collection):
    image = images_of([Texts(tags=(*THEMES[0], "oven"))])[0]
    explanation = explain(collection.model, image)
    assert {c.term: c.reason for c in explanation.candidates}["oven"] == "does not fit the other words"
    assert explanation.keywords == annotate(collection.model, [image]).keywords[0]
    assert len(explanation.keywords) >= 3
    assert {edge.source for edge in explanation.edges} >= {0, 1}
    levels = annotate(collection.model, [image]).levels[0]
    assert levels["oven"] < levels["beach"]
    assert "oven" in dict(annotate(collection.model, [image], cut=False).keywords[0])


def test_every_word_has_a_reason_and_a_score_that_agrees_with_its_verdict(collection):
    images = images_of(
        [Texts(tags=(*theme, "oven", "by"), caption="A fox sits, a very wild animal") for theme in THEMES]
    )
    candidates = [each for image in images for each in explain(collection.model, image).candidates]
    assert {each.side for each in candidates} == {"kept", "dropped"}
    assert all(each.reason and (each.score >= 0.5) == (each.side == "kept") for each in candidates)


def test_a_threshold_can_be_ablated(collection):
    image = images_of([Texts(tags=(*THEMES[0], "oven"))])
    lenient = Parameters(cut=Cut(fewest_kept=100))
    model = fit_word_model(collection.images, Settings(), load_encoder(DEFAULT_ENCODER), parameters=lenient)
    assert ["oven" in dict(annotate(each, image).keywords[0]) for each in (collection.model, model)] == [False, True]


def test_the_papers_method_separates_themes_and_keeps_the_tighter():
    model = Collection(themed(240), method="paper", encoder="none").model
    image = images_of([Texts(tags=(*THEMES[0][:6], "oven", "tunnel"))])[0]
    explanation = explain(model, image)
    assert {term for term, _ in explanation.keywords} == set(THEMES[0][:6])
    assert all(edge.source > 0 and edge.weight > 0 for edge in explanation.edges)


@pytest.mark.parametrize("seed", range(10))
def test_k_means_ends_with_each_word_nearest_its_own_centroid(seed):
    vectors = np.random.default_rng(seed).normal(size=(24, 4))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    alike = (vectors @ vectors.T).astype(np.float32).ravel()
    paper = BY_METHOD["paper"].cut
    clusters = cut_images(
        np.array([0, 24]), alike, alike, np.zeros(24, np.float32), np.zeros(1, np.uint64), paper
    ).clusters
    numbers = np.unique(clusters)
    centroids = np.array([vectors[clusters == number].mean(axis=0) for number in numbers])
    assert len(numbers) == 12
    assert (numbers[((vectors[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)] == clusters).all()


def test_discounted_pmi_follows_the_equations():
    pmi = discounted_pmi(csr_matrix(np.array([[4.0, 1.0], [0.0, 5.0]]))).toarray()
    assert pmi[0, 0] == pytest.approx(np.log(4 * 10 / (5 * 4)) * 4 / 5 * 4 / 5)
    assert pmi[0, 1] == pmi[1, 0] == 0


def test_fitted_vectors_come_nearer_their_targets():
    generator = np.random.default_rng(0)
    weighted = csr_matrix((generator.random((200, 30)) < 0.2).astype(np.float32))
    true = generator.normal(size=(30, 8)).astype(np.float32)
    prior = true + generator.normal(size=true.shape).astype(np.float32)
    assert np.abs(ridge_fit(weighted, weighted @ true, prior, 1.2) - true).mean() < 0.2 * np.abs(prior - true).mean()


def test_an_images_vector_is_near_the_encoders(collection):
    names = load_encoder(DEFAULT_ENCODER).encode(["seaside", "cooking", "railway"])
    assert ((collection.model.embed(collection.annotated.counts) @ names.T).argmax(axis=1) == np.arange(240) % 3).all()


def test_a_refit_encodes_no_stored_word_again(collection):
    asked = []

    class Listening:
        revision = collection.model.settings.encoder_revision

        def encode(self, texts):
            asked.extend(texts)
            return load_encoder(DEFAULT_ENCODER).encode(texts)

    refitted = fit_word_model(images_of([*themed(9), "an otter"]), Settings(), Listening(), collection.model)
    assert "otter" in asked
    assert "beach" not in asked
    old, new = (model.encoded[model.keys.index("beach")] for model in (collection.model, refitted))
    assert (old == new).all()


def test_an_encoder_that_cannot_be_had_names_the_cures(tmp_path):
    with pytest.raises(PicdexError, match=r"no model\.safetensors.*model\.onnx.*--encoder none"):
        load_encoder(str(tmp_path))


def test_the_python_api_ignores_order():
    texts = ["A sea lion on a rock", Texts(title="Old mill", tags=("river", "nikon"))]
    keywords = Annotator.fit(texts).keywords(texts)
    assert keywords[0][0][0] == "sea lion"
    assert Annotator.from_bytes(Annotator.fit(texts[::-1]).to_bytes()).keywords(texts[::-1]) == keywords[::-1]
    with pytest.raises(TypeError, match="list of texts"):
        Annotator.fit("one string")


PIECES = st.sampled_from([*" .,:|©@-_'\n", "the", "sea", "lion", "non", "File:", "photo", "by", "猫", "の", "가", "Ab"])
ANY_TEXT = (
    st.text(max_size=20) | st.lists(PIECES, max_size=12).map("".join) | st.lists(PIECES, max_size=9).map(" ".join)
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.builds(Texts, caption=ANY_TEXT, tags=st.lists(ANY_TEXT, max_size=3).map(tuple)), max_size=3),
    st.booleans(),
)
def test_any_text_is_annotated_and_found_by_its_keywords(items, trust_tags):
    collection = Collection(items, encoder="none", trust_tags=trust_tags)
    for number, levels in enumerate(collection.annotated.levels):
        assert all(key.split() == [key] and 1 <= level <= TOP_LEVEL for key, level in levels.items())
        for keyword in collection.keywords(number):
            assert number in collection.find(keyword)
