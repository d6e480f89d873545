"""Files images in a person's view: by its rules, and in a tree that spans the collection by likeness too."""

import math
from collections.abc import Sequence

from annotator.keywords.annotate import Annotated
from taxonomy.arrays import Floats, Ints
from taxonomy.parameters import Parameters
from taxonomy.rules.placing import Placer, RuleIndex
from taxonomy.view import Filing, View


def file_by_words(view: View, index: RuleIndex, annotated: Annotated, parameters: Parameters) -> list[Filing]:
    placer = Placer(view, annotated.model.lexicon.key_of, parameters.rules)
    images = zip(annotated.evidence_for_filing(), annotated.words, annotated.keywords, strict=True)
    return [placer.filing(index.met_by(levels, words), keywords) for levels, words, keywords in images]


def file_by_likeness(
    view: View,
    index: RuleIndex,
    annotated: Annotated,
    owners: Sequence[str],
    trusted: Sequence[bool],
    nearest: tuple[Ints, Floats],
    parameters: Parameters,
) -> list[Filing]:
    """`owners` and `trusted` have an item an anchor, and `nearest` holds each image's best anchors and their scores."""
    placer, p = Placer(view, annotated.model.lexicon.key_of, parameters.rules), parameters.filing
    paths = [[step.id for step in view.path(owner)] for owner in owners]
    filings, levels = [], annotated.evidence_for_filing()
    for at, (anchors, scores) in enumerate(zip(nearest[0].tolist(), nearest[1].tolist(), strict=True)):
        met, alike = index.met_by(levels[at], annotated.words[at]), None
        if scores[0] >= p.min_likeness and trusted[anchors[0]]:
            ranked = [(paths[anchor], score / scores[0]) for anchor, score in zip(anchors, scores, strict=True)]
            # Likeness shows the sense of a word that names no thing: running a server is no sport.
            near = {id for path, ratio in ranked if ratio >= p.named_ratio for id in path}
            met = [each for each in met if each.rule.names_a_thing or view.get(each.rule.owner).id in near]
            named = {view.get(each.rule.owner).id for each in met}
            tied = [path for path, ratio in ranked if ratio >= p.tie_ratio]
            # A tie goes to the class that the text names, or else to the parent of both.
            shared = [steps[0] for steps in zip(*tied, strict=False) if len(set(steps)) == 1]
            if path := next((path for path in tied if path[-1] in named), shared):
                alike = path[-1], round(math.tanh(scores[0]), 3)
        filings.append(placer.filing(met, annotated.keywords[at], alike))
    return filings
