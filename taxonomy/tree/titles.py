"""The subjects under names in the collection's language."""

from collections import Counter
from dataclasses import replace

from msgspec import structs

from annotator.model.encoder import Encoder
from annotator.model.word_model import WordModel
from annotator.query.crossing import english_lemma
from annotator.text.cjk import language_by_script, script_language
from taxonomy.features.headings import headings
from taxonomy.features.space import Sample
from taxonomy.features.subjects import Subjects, load_subjects
from taxonomy.tree.outline import is_pictorial
from taxonomy.tree.wording import word_name

_COUNTED_TERMS = 2_000


def titled_subjects(sample: Sample, encoder: Encoder | None) -> Subjects:
    """A part that the collection has no word for takes its subject's name. A language without headings gets none."""
    model = sample.model
    language = _main_language(model) if model.is_multilingual else "en"
    parameters, p = sample.parameters, sample.parameters.subjects
    if model.is_multilingual and not is_pictorial(sample):
        p = structs.replace(p, neighbours_weight=p.multilingual_neighbours_weight)
        parameters = structs.replace(parameters, subjects=p)
    subjects = load_subjects(encoder if language in headings() else None, parameters)
    if language == "en" or not subjects.names:
        return subjects
    own = headings()[language]
    titles = [
        own.get(name) or _own_word(model, name) or own[subjects.names[broad]]
        for name, broad in zip(subjects.names, subjects.broad.tolist(), strict=True)
    ]
    return replace(subjects, titles=titles)


def _own_word(model: WordModel, name: str) -> str:
    row = model.vocabulary.rows.get(model.lexicon.key_by_counterpart.get(english_lemma(name.split()), ""))
    return word_name(model, row) if row is not None and model.nounlike[row] and not model.junk[row] else ""


def _main_language(model: WordModel) -> str:
    """By the commonest terms' mentions. Empty for a language that picdex has no name for."""
    mentions: Counter[str] = Counter()
    lexicon, by_script = model.lexicon, language_by_script(model.keys)
    for row, key in enumerate(model.keys[:_COUNTED_TERMS]):
        other = by_script if script_language(key) else lexicon.spelling.other_language
        mentions["en" if model.english[row] and not lexicon.is_foreign(key) else other] += lexicon.frequency[row]
    return max(mentions, key=mentions.__getitem__, default="en")
