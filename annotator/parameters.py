"""The annotator's thresholds. Fit a model with a changed copy to ablate one, or to suit another encoder."""

from msgspec import Struct

from annotator.settings import Method


class Boilerplate(Struct, frozen=True):
    fewest_repeats: int = 6
    fewest_sentence_repeats: int = 4
    shortest_sentence: int = 5  # words
    # The share of a site's different texts that must repeat a sentence, an image's own clause, or a page's word.
    sentence_share: float = 0.04
    clause_share: float = 0.6
    page_word_share: float = 0.4
    spared_visible: float = 0.6  # a clause about something this visible is spared


class Phrases(Struct, frozen=True):
    fewest_tokens: int = 30_000  # a smaller collection has only the dictionary's phrases
    fewest_images: int = 4
    least_share: float = 0.3  # of the mentions of its rarer word
    least_likelihood_ratio: float = 25.0
    verb_share: float = 0.6  # a word that is a verb this often ends no phrase
    familiar_half: float = 0.25  # of a tag that is two words run together
    share_beside_half: float = 0.25


class Fitting(Struct, frozen=True):
    language_share: float = 0.03  # of the texts, for a language to get lemmas
    gerund_share: float = 0.7  # of its mentions, for a term to be shown as "swimming" and not "swim"
    capital_ratio: float = 4  # a name has a capital this many times as often as not
    ridge: float = 1.2
    fewest_for_probe: int = 200  # terms, for the linear probe of visibility
    fewest_for_vagueness: int = 20  # images of a term
    usual_meaning_prior: float = 3  # in images: how far a term's usual context is smoothed towards all terms'


class Context(Struct, frozen=True):
    meaning_share: float = 0.5  # of two words' similarity; the rest is PMI
    kin_cosine: float = 0.4  # words nearer than this in meaning confirm each other
    common_shares: tuple[float, float] = (0.002, 0.015)  # of the images: where a term starts and stops being commoner
    everyday_familiar: float = 0.75


class Cut(Struct, frozen=True):
    anchored: bool = True  # whether evidence ties each cluster to a noise vertex, or the tighter side is kept
    cluster_share: float = 0.85  # clusters for each candidate
    evidence_spread: float = 1.5  # how far apart a unit of evidence puts two words for K-means
    neutral_similarity: float = 0.3  # clusters more alike attract, and the rest repel
    attraction: float = 1.0
    repulsion: float = 0.1
    shortest_edge: float = 0.5  # the paper's delta: without an anchor, shorter edges are deleted
    prose_bonus: float = 0.85
    strongest_pull: float = 2.0
    fewest_kept: int = 2
    least_kept_share: float = 0.25
    least_pull: float = 0.1  # of the last candidate that those two keep
    vouched_score: float = 0.9
    dropped_weight: float = 0.9  # the share of its search weight that a cut word keeps


class Relations(Struct, frozen=True):
    most_sure: int = 30
    most_guesses: int = 18
    most_rivals: int = 10
    sure_boost: float = 0.5
    scale: float = 0.25  # among literal matches, related words do little more than break ties
    # The cosine that two words need if the dictionary links their main senses, a likely one, or a rare one.
    cosines_by_sense: tuple[float, float, float] = (0.25, 0.55, 0.7)
    fewest_together: int = 3
    least_lift: float = 2.0
    enough_gain: float = 0.25  # over a common word's base rate, in place of that lift
    # Words that seldom meet need to be alike in meaning, visible, and to meet far more often than by chance.
    seldom_cosine: float = 0.3
    seldom_visible: float = 0.4
    seldom_lift: float = 3.0
    reach: float = 0.12  # the share of the collection, beyond as many images as the word has, that guesses may bring
    least_boost: float = 0.025
    meaning_boost: float = 1.5
    novelty_power: float = 0.4  # how much it counts for a guess that it adds many images
    topic_visible: float = 0.1
    topic_noun: float = 0.9
    thing_visible: float = 0.5
    least_image_likeness: float = 0.25
    kind_generality: float = 0.2  # by which a plant or food must be the more general, for a sibling to be its kind
    # The share of a guess's images that must have the query's word too.
    least_share: float = 0.025
    animal_share: float = 0.1  # texts seldom leave an animal out
    doubtful_share: float = 0.12  # the guess may be a name, or says a person's sex
    kind_share: float = 0.25  # the guess seems a sibling, but may be a kind
    unchecked_share: float = 0.5  # the dictionary lacks the word
    rival_cosine: float = 0.3  # where the dictionary cannot tell
    companion_lift: float = 2.0  # siblings that meet this much more often than by chance are no rivals


class Parameters(Struct, frozen=True):
    boilerplate: Boilerplate = Boilerplate()
    phrases: Phrases = Phrases()
    fitting: Fitting = Fitting()
    context: Context = Context()
    cut: Cut = Cut()
    relations: Relations = Relations()


BY_METHOD: dict[Method, Parameters] = {
    "default": Parameters(),
    "paper": Parameters(context=Context(meaning_share=0.0), cut=Cut(anchored=False, cluster_share=0.5)),
}
