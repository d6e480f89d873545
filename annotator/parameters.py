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
    fewest_stock_titles: int = 12  # different descriptions under one title
    repeated_title_share: float = 0.5  # of its words that those must repeat, for it to be no stock title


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
    foreign_share: float = 0.5  # of the words, for a language to be the main one without its stop words
    fewest_foreign_words: int = 4
    least_not_english: float = 0.4  # of the words, for the multilingual encoder to be chosen
    gerund_share: float = 0.7  # of its mentions, for a term to be shown as "swimming" and not "swim"
    capital_ratio: float = 4  # a name has a capital this many times as often as not
    ridge: float = 1.2
    fewest_for_probe: int = 200  # terms, for the linear probe of visibility
    fewest_for_vagueness: int = 20  # images of a term
    usual_meaning_prior: float = 3  # in images: how far a term's usual context is smoothed towards all terms'


class Calibration(Struct, frozen=True):
    """Of a multilingual encoder, to which words that it hardly knows all look alike."""

    clearly_apart: float = 0.3  # the distance of its examples from all pictures, from which it can be fully trusted
    whitening: float = 0.35  # 0.5 would give every direction the same variance
    variance_floor: float = 0.1  # as a share of the mean variance
    unrelated_cosine: float = 0.22  # of two English words, as the default encoder has it
    # An unfamiliar English word can be a counterpart if it names a visible thing, and is short or broad.
    least_visible: float = 0.9
    longest_rare_word: int = 11
    least_general: float = 0.2


class Counterparts(Struct, frozen=True):
    """When an English word is sure to mean what a word of another language does."""

    candidates: int = 5
    context_share: float = 0.5  # of a term's vector that is fitted to its texts; the rest is of the term alone
    familiar_bonus: float = 0.2  # added to a cosine to rank the candidates, for the most familiar
    unfamiliar_cost: float = 0.05
    least_cosine: float = 0.6  # to say anything of a word
    sure_cosine: float = 0.72
    doubtful_cosine: float = 0.85  # for a name, an unfamiliar word, or one that is spelt alike
    as_near_margin: float = 0.015  # behind the counterpart, for a second English word to find the term too
    most_behind: float = 0.08  # the nearest candidate
    mutual_margin: float = 0.08  # behind the word that is nearest to the candidate
    modifier_margin: float = 0.03
    shared_letters: int = 3  # at the start of words that are spelt alike
    cognate_likeness: float = 0.7  # which they must have by edit distance
    least_noun: float = 0.25  # of the counterpart of a word that is known to be a noun
    most_noun: float = 0.95  # and of one that is known to be none
    longest_false_friend: int = 9  # letters; longer words are not alike by chance
    rival_margin: float = 0.04  # a sibling this near leaves a doubt, and a word for who a person is guards the word
    trait_prior: int = 2  # in candidates


class Context(Struct, frozen=True):
    meaning_share: float = 0.5  # of two words' similarity; the rest is PMI
    kin_cosine: float = 0.4  # words nearer than this in meaning are kin
    neutral_similarity: float = 0.3  # words nearer than this are alike, and visible ones further apart are rivals
    common_shares: tuple[float, float] = (0.001, 0.03)  # of the images: where a term starts and stops being commoner
    frequency_prior: int = 1000  # images, so that no word of a small collection counts as common by chance


class Cut(Struct, frozen=True):
    anchored: bool = True  # whether evidence ties each cluster to a noise vertex, or the tighter side is kept
    cluster_share: float = 0.85  # clusters for each candidate
    evidence_spread: float = 1.5  # how far apart a unit of evidence puts two words for K-means
    shortest_edge: float = 0.5  # the paper's delta: without an anchor, shorter edges are deleted
    # Costs are in log odds, like the evidence.
    strongest_pull: float = 1.5  # so that no context makes up for being no noun
    no_noun_cost: float = 2.0
    unseen_cost: float = 0.3
    vague_cost: float = 1.6
    repeat_cost: float = 2.4  # in the ranking alone
    most_cost_of_noun: float = 1.0
    fewest_kept: int = 3  # nouns
    score_slope: float = 0.5  # this and the next three only spread scores and search weights over their few steps
    score_shift: float = 1.0
    search_slope: float = 0.8
    search_shift: float = 0.8
    picture_slope: float = 0.4  # in a search weight, of what the picture says
    typicality_slope: float = 1.2  # in a search weight, of the image's cosine to the word's other images
    usual_typicality: float = 0.5
    vouched_score: float = 0.95
    dropped_weight: float = 0.9  # the share of its search weight that a cut word keeps


class Relations(Struct, frozen=True):
    """Cosines are of vectors without what all words, or all images, share."""

    least_probability: float = 0.4  # by the labels that it was fitted on, which miss much of what a picture shows
    unchecked_odds: float = 1.0  # of a link between main senses, where there is no encoder
    multilingual_guess_cost: float = 0.6  # in log odds: the weights were fitted with the English encoder
    most_links: int = 12  # from one term: by the dictionary, and as many guesses
    least_depth: int = 4  # in WordNet; "object" is less deep, and says nothing
    least_general: float = 0.3  # for a rare word that the collection lacks to be a target
    least_typical: float = 0.2  # the cosine of a kind to its hypernym and the other kinds of that
    nearness_for_familiar: float = 0.85  # the least plain cosine to a hypernym, as a share of a word's familiarity
    most_as_modifier: float = 0.5  # of its mentions, for a word to be of its kind: a pumpkin pie is no vegetable
    least_familiar: float = 0.1  # the weight of an unfamiliar kind among those
    least_visible: float = 0.5  # of a word that is guessed
    fewest_together: int = 2
    least_share: float = 0.08  # of the images of a word, that must have what is guessed from it
    least_share_in_tags: float = 0.4
    least_lift: float = 2.0
    least_meaning_of_rest: float = 0.2  # the mean cosine of a guessed word to the images that the guess would add
    most_rivals: int = 10
    companion_lift: float = 2.0  # siblings that meet this much more often than by chance are no rivals


class Expansion(Struct, frozen=True):
    most_terms: int = 120
    least_cosine: float = 0.45  # to some term, for a query that has no match to be expanded
    centroid_prior: float = 5  # in images
    share_prior: float = 10
    share_weight: float = 2.0  # of the share of a term's images that match, beside its nearness in meaning
    least_weight: float = 0.02
    frequency_power: float = 0.25  # a frequent term is worth its clause more
    enough_images: int = 200


class Seeing(Struct, frozen=True):
    """Odds are log odds that a picture shows a thing."""

    sharpness: float = 60  # of the softmax over the general things' cosines
    mean_prior: float = 20  # in pictures
    least_probability: float = 0.5  # of a seen word, by labels that miss much of what a picture shows
    most_words: int = 12
    tag_odds: float = 3.0  # what the text adds by having the word
    least_example: float = 0.15  # the probability from which a picture shapes a prototype
    examples_prior: float = 5  # at this many, a prototype is half trusted
    clearly_apart: float = 0.3  # the distance of its examples from all pictures, from which it can be fully trusted
    whitening: float = 0.01  # the variance from which a direction counts for less in a prototype
    spread_prior: float = 200  # in pictures
    fewest_pictures: int = 3  # with a word of the collection's own, for it to be looked for
    least_visible: float = 0.5
    most_own_words: int = 500  # and as many of the views'
    agreement_prior: float = 2  # in pictures
    least_agreement_to_judge: float = 0.4  # the mean probability of a word in the pictures whose text has it
    least_agreement_to_give: float = 0.6
    neutral_odds: float = -1.3  # at which a picture neither confirms nor refutes a word of its text
    evidence_slope: float = 1.0
    most_evidence: float = 6.0
    clear_evidence: float = 2.0  # from which it is given as the reason for a keyword
    prototype_weight: float = 0.15  # beside the name, in the direction of a wide search
    words_in_axes: float = 0.5


class Parameters(Struct, frozen=True):
    boilerplate: Boilerplate = Boilerplate()
    phrases: Phrases = Phrases()
    fitting: Fitting = Fitting()
    counterparts: Counterparts = Counterparts()
    context: Context = Context()
    cut: Cut = Cut()
    relations: Relations = Relations()
    expansion: Expansion = Expansion()
    seeing: Seeing = Seeing()


BY_METHOD: dict[Method, Parameters] = {
    "default": Parameters(),
    "paper": Parameters(context=Context(meaning_share=0.0), cut=Cut(anchored=False, cluster_share=0.5)),
}
