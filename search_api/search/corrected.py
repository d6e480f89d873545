"""Makes queries honour a person's corrections, where the entries' words and classes alone cannot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from annotator.query.lexicon import Lexicon
from annotator.text.lemmas import LONGEST_PHRASE
from search_api.schema.corrections import corrected_classes, filed_label, is_within, removed_label, word_key
from search_api.search.parsing import Parsed
from search_api.stores.match import AllOf, Label, Match, Phrase, all_of, any_of
from taxonomy.view import View


def without_removed(parsed: Parsed, lexicon: Lexicon) -> Match:
    """The images from which none of the query's words was removed. Else a word near it could still find them.

    A removed word does not hide an image from a longer query that it has in a row: `hot dog` without `dog`.
    """
    barred: list[Match] = []
    for text in filter(None, [" ".join(parsed.words), *parsed.phrases]):
        concepts = lexicon.concepts(text)
        spans = (concepts[at : at + size] for at in range(len(concepts)) for size in range(1, LONGEST_PHRASE + 1))
        whole = {word_key(concepts, lexicon)}
        parts = {word_key(span, lexicon) for span in spans}
        for concept in concepts:  # the owner's synonyms, and the collection's own word for a rare one
            aliases = {way[0] for way in concept.ways if len(way) == 1} | set(concept.implied)
            (whole if len(concepts) == 1 else parts).update(aliases)
        barred.append(_removed(whole))
        if parts - whole:
            barred.append(all_of([_removed(parts - whole)], [Phrase(tuple(lexicon.keys(text)))]))
    return AllOf((), tuple(barred))


def _removed(keys: Iterable[str]) -> Match:
    return any_of(Label(removed_label(key)) for key in sorted(keys))


def corrected_class(view: View, id: str | None, own: Iterable[tuple[str, Match]], labels: Sequence[str]) -> Match:
    """The images in a saved query's class, or with None in any, given the `own` matches of it and of those below it.

    `labels` are the corrections in use. Classes with the same ones share a clause, since a server allows few.
    """
    barred = corrected_classes(labels, view.name, into=False)
    groups: dict[tuple[Match, ...], list[Match]] = defaultdict(list)
    for each, match in own:
        above = (other for other in barred if is_within(view, each, [view.merged.get(other, other)]))
        groups[tuple(Label(filed_label(view.name, other, into=False)) for other in above)].append(match)
    parts = [all_of([any_of(matches)], [any_of(bars)] if bars else []) for bars, matches in groups.items()]
    for chosen in corrected_classes(labels, view.name, into=True):
        if view.is_shown(chosen) and (id is None or is_within(view, chosen, [id])):
            parts.append(Label(filed_label(view.name, chosen, into=True)))
    return any_of(parts)
