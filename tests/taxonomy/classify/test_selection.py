import pytest

from annotator.keywords.annotate import annotate
from annotator.query.levels import implied_key
from taxonomy import edits
from taxonomy.classify.filer import rank_terms
from taxonomy.recipe import terms_recipe
from tests.taxonomy.gallery import captions, images_of, shared_gallery


def test_the_paper_suggests_a_missing_term_and_not_one_in_the_text():
    directory = shared_gallery(*captions(), method="paper").view()
    assert directory.suggested("a harbour with a mast and a pier")[0] == "boat"
    assert "boat" not in directory.suggested("boats in a harbour with a mast")


def test_the_default_suggests_only_what_the_text_implies(mined):
    texts, model = captions(3, seed=9), mined.gallery.model
    pairs = zip(mined.file(texts), annotate(model, images_of(texts)).levels, strict=True)
    found = [implied_key(model.lexicon.key_of(term)) in own for filing, own in pairs for term, _ in filing.suggested]
    assert found and all(found)


def test_a_persons_own_word_is_suggested_for_its_synonyms_and_kinds(gallery):
    directory = gallery.view(terms_recipe(["automobile", "bird", "pizza"]))
    assert directory.suggested("car with garage") == ["automobile"]
    assert directory.suggested("eagle with nest") == ["bird"]


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("terms", [None, ["cat", "dog", "red", "red car", "Maria", "jewish", "woman", "sofa"]])
def test_no_rival_colour_name_or_identity_is_guessed(method, terms):
    texts = ["a cat on a sofa with a cushion"] * 30 + ["a cat and a dog on a sofa"] * 10 + ["a red car on a road"] * 30
    texts += ["a jewish woman called Maria lights a candle at a table"] * 30 + captions(10, ["boat", "pizza", "train"])
    directory = shared_gallery(*texts, method=method).view(terms and terms_recipe(terms))
    assert ("cat" in directory.suggested("a sofa with a cushion")) == (method == "paper")
    assert "cat" not in directory.suggested("a dog on a sofa with a cushion")
    assert not any("red" in term for term in directory.suggested("a blue car on a road"))
    guessed = " ".join(directory.suggested("a candle at a table")).lower()
    assert not any(word in guessed for word in ("maria", "jewish", "woman"))


def test_a_hidden_class_suggests_nothing(gallery):
    directory = gallery.view(terms_recipe(["bird", "pizza"]))
    assert directory.edited(edits.hide, directory.class_of("eagle")).suggested("eagle with nest") == []


@pytest.mark.parametrize(("method", "terms"), [("paper", None), ("default", ["boat", "pizza"])])
def test_one_ranking_holds_own_and_suggested_terms(method, terms):
    text = "a harbour with a mast" if method == "paper" else "a ferry in a harbour"
    gallery = shared_gallery(*captions(), *[text] * (method != "paper"), method=method)
    directory, model = gallery.view(terms and terms_recipe(terms)), gallery.model
    ranked = rank_terms(directory.filer, directory.view, model, annotate(model, images_of([text])))
    sources = {line.term: line.source for line in ranked}
    assert sources["boat"] == "class" and sources["harbour"] == "text"
    assert [line.score for line in ranked] == sorted((line.score for line in ranked), reverse=True)
    assert ranked[0].score > 0.5
