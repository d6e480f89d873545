"""The numbers of this package's algorithms, by stage, and what each method makes of them.

To ablate one, give `build_view` and `Filer.file` a copy made with `msgspec.structs.replace`.
Similarities are cosines. A `prior` is a pseudo-count, which shrinks an estimate that rests on little data.
"""

from typing import Literal

from msgspec import Struct

from annotator.settings import Method

Linkage = Literal["ward", "average", "complete"]


class SpaceParameters(Struct, frozen=True):
    dimensions: int = 160
    fitted_images: int = 4000
    few_images: int = 1000  # too few for PCA to say which directions do not matter
    usage_weight: float = 0.3  # of a word's PMI vector, beside the encoder's
    multilingual_usage_weight: float = 0.8  # since such an encoder knows fewer of the words
    non_latin_usage_weight: float = 1.5  # where it cannot read the script
    whitening: float = 0.25  # the power of its variance that divides each axis; 0.5 whitens fully


class QueryParameters(Struct, frozen=True):
    top_results: int = 200
    kind_share: float = 0.8  # how much of a word a synonym or hyponym of it matches
    character_share: float = 0.4  # the same for a word with one of its Han characters
    min_kind_similarity: float = 0.33
    min_kind_visibility: float = 0.6
    min_rival_visibility: float = 0.3
    brevity_bonus: float = 0.001  # breaks ties for the result with the fewest other words
    min_match: float = 0.2  # the share of a query that a result must have
    match_power: float = 4
    results_prior: float = 0.5
    meaning_weight: float = 0.7  # in a query's prototype, beside the centroid of its results
    context_weight: float = 0.5  # of its results, in a query's meaning


class FeatureParameters(Struct, frozen=True):
    ngram_vocabulary: int = 2000
    results_weight: float = 1.15
    hypernyms_weight: float = 0.7
    spelling_weight: float = 0.5
    capitals_weight: float = 0.3
    hashed_columns: int = 384
    neighbourhood_weight: float = 0.7
    min_neighbours: int = 3
    max_neighbours: int = 10
    items_per_neighbour: int = 10


class SubjectParameters(Struct, frozen=True):
    used: bool = True
    sharpness: float = 25  # the softmax's inverse temperature
    none_similarity: float = 0.25  # at which a subject is as likely as none
    same_name_similarity: float = 0.72
    neighbours: int = 7
    max_compared: int = 1500
    neighbours_weight: float = 0.15
    multilingual_neighbours_weight: float = 0.6  # in texts about themes, whose names such an encoder often misreads
    neighbours_prior: float = 0.2
    part_weight: float = 0.3  # as features for clustering
    broad_weight: float = 0.35
    retained_share: float = 0.1  # what a broad subject does not hand down to its parts


class WordParameters(Struct, frozen=True):
    noun_likeness: float = 0.5  # from which a word counts wholly as a noun
    non_noun_weight: float = 0.5
    junk_weight: float = 0.25  # colours too
    min_term_weight: float = 0.3
    phrase_discount: float = 0.5
    name_discount: float = 0.3
    coherence_prior: float = 0.1
    min_coherence: float = 0.01
    coherence_power: float = 0.6
    purity_prior: tuple[float, float] = (0.3, 3)  # pairs of images in one topic, and in all
    purity_power: float = 0.4


class TopicParameters(Struct, frozen=True):
    count_per_root: float = 0.8  # topics, by the square root of the sample's size
    count_floors: tuple[tuple[int, int], ...] = ((1, 12), (8, 30), (40, 120))  # one for so many images, up to so many
    tiny_sample: int = 30  # below it, one image may be a topic
    min_size: int = 2
    root_per_min_size: float = 10  # the least size grows with the square root of the sample's
    min_term_images: int = 2
    images_per_term_image: float = 10  # lowers that in a tiny sample
    mined_terms: int = 1200
    candidates_per_term: int = 4
    mined_per_topic: int = 5
    rounds: int = 4  # of k-means
    refit_rounds: int = 1
    merge_similarity: float = 0.8
    same_head_similarity: float = 0.25  # enough to merge topics that one word marks best
    min_head_coverage: float = 0.2
    rare_word_images: int = 60
    rare_head_coverage: float = 0.8
    min_refit_gain: float = 0.2  # in its images' similarity, for a new topic to join a refitted view
    terms_per_topic: int = 15
    tiny_topic: int = 3  # below it, a word of one image may be a term
    marker_power: float = 1.5  # of a word's count, in a topic's meaning
    min_latin_share: float = 0.6
    mean_word_weight: float = 0.8  # how much of the mean word vector is taken out of a meaning
    min_words_for_mean: int = 200


class LevelParameters(Struct, frozen=True):
    term_linkage: Linkage = "average"
    topic_linkage: Linkage = "ward"
    prefer_separated: bool = False  # cuts whose clusters are each nearer to themselves throughout than to any other
    separation_margin: float = 1e-3
    distance_only: bool = False  # whether subjects and names have no say in grouping
    few: int = 5  # classes a level
    many: int = 15
    many_of_terms: int = 10  # in its place: with fewer a level, more of the groups that terms form become classes
    max_children: int = 20  # before a refit regroups a level
    max_depth: int = 4
    max_clustered: int = 2000  # the distance matrix grows with the square of this
    flat_silhouette: float = 0.04  # what groups must beat to be worth a level
    flat_top_bonus: float = 0.6
    too_few_cost: float = 0.015
    max_share: float = 0.45  # of the largest group, before it costs
    max_imbalance: float = 1.2  # the same, as a multiple of an even share
    chaining_items: int = 60  # among more, average linkage may only peel off outliers; Ward's then takes over
    chaining_share: float = 0.6
    min_subjects_coverage: float = 0.6  # of the collection, for broad subjects to be its top level
    min_headings: int = 3
    max_heading_share: float = 0.6
    min_heading_coverage: float = 0.5
    no_subject_share: float = 0.15
    min_term_name_merit: float = 0.35  # for a group to be worth a level
    min_topic_name_merit: float = 0.55
    min_items_with_subjects: float = 0.5  # below this share, a missing name says nothing against a group
    max_dissolved: int = 60  # leaves of a group that gives way to its parts for want of a name
    small_class_terms: int = 3  # so few make one class, with no level below it
    min_parent_similarity: float = 0.35
    min_successor_overlap: float = 0.5  # Dice, for a new parent to take a dissolved one's id and name


class NameParameters(Struct, frozen=True):
    """Each candidate name gets a merit of about 0 to 1. A `factor` multiplies it."""

    coverage_weight: float = 2  # beta squared of the F-measure
    non_noun_factor: float = 0.25
    invisible_discount: float = 0.2
    phrase_bonus: float = 0.15
    foreign_factor: float = 0.6
    poor_word_factor: float = 0.3
    words_tried: int = 6
    subjects_tried: int = 2
    reach_coverage: float = 0.2  # a name reaches a member if it covers this much of it
    word_reach: float = 0.8  # the share of members to reach for full merit
    word_reach_power: float = 3
    subject_reach: float = 0.7
    subject_coverage: float = 0.75
    lone_broad_factor: float = 0.6  # for a subject as the name of one item
    lone_part_factor: float = 0.4
    top_broad_bonus: float = 0.3
    min_subject_merit: float = 0.03
    clear_subject_share: float = 0.7
    on_subject_share: float = 0.05
    off_subject_factor: float = 0.4
    leftovers_merit: float = 0.6
    pair_merit: tuple[float, float] = (0.3, 0.55)  # "A & B": at least, and if the two are the whole class
    pair_coverage: float = 0.75  # below it, "A, B etc."
    etc_merit: float = 0.25
    min_part_merit: float = 0.3
    few_members: int = 6
    weak_word_merit: float = 0.35  # below it, a topic may be named by two words
    second_word_noun_likeness: float = 0.7
    second_word_ratio: float = 0.7
    second_word_weight: float = 0.3
    general_ratio: float = 0.55  # under "Golf", the share of that name's merit that beats "Golf (General)"


class OutlineParameters(Struct, frozen=True):
    """Which words and subjects are classes of the default view. A `share` of a subject runs from 0 to 1."""

    min_english: float = 0.6  # of the words in use, for the dictionary and the subjects to shape the view
    root_per_min_size: float = 7  # a class's least size grows with the square root of the sample's
    kept_size: float = 0.5  # of that, with which a class outlasts a refit
    max_children: int = 28
    step_share: float = 0.8  # a class whose only child has so much of it gives way to the child
    min_visible: float = 0.45  # from which a word is for a thing, which an image must name
    min_object_visible: float = 0.45
    max_vague: float = 0.75
    sense_priors: tuple[float, float, float] = (1, 0.5, 0.15)  # of a word's main, other likely and rare senses
    setting_weight: float = 0.6  # in a word's support for a subject: of its topics' share, beside its own
    company_weight: float = 1  # beside that, of the subject's share in the words that it meets
    company_prior: float = 2
    min_mention: float = 0.25  # of the weight of an image's weightiest word, for another to count
    support_prior: float = 0.1
    neutral_support: float = 0.1  # for a sense under no subject, or under the one for all objects
    min_support: float = 0.15  # for the name of a place
    min_rare_support: float = 0.4  # for a rare sense, or a lesser one of a living thing
    min_surroundings: float = 0.1  # for a living thing or food with other senses: its setting and company together
    min_founding: float = 0.2  # the same for a doubtful word that does not suggest its heading by itself
    min_faith_share: float = 0.08  # of the mentions in a topic, for it to stand under Religion
    min_company: float = 0.03  # for an elusive word, where texts are about what is seen
    min_translated_share: float = 0.05  # of a heading, in a word that stands under it by one sense of its counterpart
    many_senses: int = 4
    max_elusive_visible: float = 0.55
    min_synonym_use: float = 0.7  # beside a commoner word of many senses, to name their class
    fragment_share: float = 0.75  # of a word's images, from which the phrases that it stands in are its only use
    min_sure_noun: float = 0.8  # for the dictionary alone to place a common word
    min_sure_familiarity: float = 0.1
    loose_coverage: float = 0.4  # a topic whose chief word is in less of it must be of its heading by its other words
    min_loose_share: float = 0.12  # the heading's mean share in those
    min_other_use: float = 0.01  # and the share in the word itself of the subject that it is found among
    max_backdrop_coverage: float = 0.33  # of any topic, for such a word to be no more than a setting
    min_doubted_images: int = 10  # with fewer, that says nothing
    min_support_ratio: float = 0.2  # for a doubtful word's sense, to that for the word's best subject
    min_usual_support: float = 0.5  # for an object to stand under that subject
    overruling_support: float = 0.8  # for a word to stand under a subject that none of its senses is of
    object_prior: float = 0.4  # for a sense that is an object and no more, or a lesser one under no subject
    min_pictorial: float = 0.35  # the mean visibility of the words in use, for texts to be about what is seen
    min_own_share: float = 0.3  # there: of a theme's heading, in its word
    min_name_noun: float = 0.8
    min_kind_odds: float = 0  # of the word model's link, for one word's class to stand under another's
    series_agreement: float = 0.5  # the mean likeness of two images with a word, from which it may only mark a series
    series_gap: float = 0.38  # by which that then exceeds their likeness to the word
    strong_likeness: float = 0.35  # of a text to a word, for a strong mention
    mentions_per_strong: float = 4  # at most so many count towards a class's size
    counted_images: int = 10_000
    min_heading_share: float = 0.35  # of a topic
    min_part_share: float = 0.4
    min_name_coverage: float = 0.25  # the share of a topic's images that have a word of its name
    min_pair_coverage: float = 0.12  # the same for either word of "A & B"
    whole_coverage: float = 0.5  # from which one word is enough
    min_name_precision: float = 0.1  # the share of a word's images that are in the topic
    min_name_likeness: float = 0.35  # of the word to the topic
    min_unknown_share: float = 0.1  # of the topic's heading, in a name that is no common noun
    topic_weight: float = 0.7  # of its topic, in the meaning of a theme's name
    min_field_share: float = 0.45  # for a topic to be a theme of its field, though a thing of another subject marks it
    thing_coverage: float = 0.75  # from which such a topic is that thing all the same
    min_grouped: int = 12  # themes on a level, for like ones to be grouped
    max_ungrouped: int = 2  # in such a group, before it is divided again
    object_discount: float = 0.8  # how much of a topic's share of Objects passes to its other subjects
    kept_name_bonus: float = 0.3


class EvidenceParameters(Struct, frozen=True):
    """What puts an image in a class of the default view. A likeness is of its whole text to a word or subject."""

    min_weight: float = 0.45  # of the word in the image
    min_plain_weight: float = 0.25  # enough where the text is plainly like the word
    plain_likeness: float = 0.5
    min_implied_weight: float = 0.6
    min_word_likeness: float = 0.2
    min_thing_likeness: float = 0.4  # for an image of a thing's topic that does not name it
    min_rival_likeness: float = 0.5  # the same, if it names other things
    min_theme_likeness: float = 0.2  # for an image of the class's topic that lacks the word
    min_subject_likeness: float = 0.15
    min_pictorial_likeness: float = 0.3  # in place of these two, where texts are about what is seen
    min_kind_likeness: float = 0.15  # to the class, for an image that comes by a word for one of its kinds
    min_topic_fit: float = 0.15
    min_unread_fit: float = 0.35  # in place of a likeness, where the encoder cannot read the names
    likeness_weight: float = 0.6  # in the score, beside the word's weight
    implied_factor: float = 0.85
    kind_factor: float = 0.8  # for a word too rare to have a class, in the class above it
    topic_factor: float = 0.6  # for an image that has no word for the class


class TrainingParameters(Struct, frozen=True):
    rounds: int = 8
    max_comparisons: int = 60_000_000  # of an image with an anchor; very large views train for fewer rounds
    max_ngram_labelled: int = 10_000
    parent_weight: float = 0.35  # of a parent's name, in its child's prototype
    prototype_weight: float = 0.35  # Rocchio's alpha: of the query, beside the centroid of the images it won
    narrow_prototype_weight: float = 3  # added in a narrow view, where no other anchor stops one from drifting
    centroid_prior: float = 5
    rival_penalty: float = 0.001  # enough to bar an image that lacks the anchor's own words, and no other
    near_similarity: tuple[float, float] = (0.08, 0.06)  # of a covered theme: intercept, and slope by log anchors
    max_near_similarity: float = 0.5
    max_narrowness: float = 0.85
    no_encoder_power: float = 4
    multilingual_power: float = 3  # where texts are about themes
    min_things_share: float = 0.35  # of the leaves of a tree in another language, for all of them to count as things
    background_narrowness: float = 0.5  # above it, anchors compete with the collection's themes
    adoption_narrowness: float = 0.3  # above it, broad queries adopt themes
    min_adoption_share: float = 0.4
    max_adoption_similarity: float = 0.4  # a theme nearer to an anchor belongs to that one
    spanning_images: int = 300  # the fewest from which a tree's classes can be learnt
    spanning_images_per_class: int = 20
    spanning_narrowness: float = 0.4  # up to it, a tree spans its collection
    min_named: int = 3  # of the images that a class wins, so many must name it
    min_named_share: float = 0.005


class RuleParameters(Struct, frozen=True):
    min_thing_visibility: float = 0.8  # from which an object or a place is filed by its words alone, like an animal
    min_thing_familiarity: float = 0.55
    min_other_sense: float = 0.1  # the share of a word's images with a phrase for another sense, to bar its modifier
    max_vetoes: int = 4
    max_synonyms: int = 8
    named_score: float = 0.9
    implied_score: float = 0.6
    max_suggested: int = 5


class FilingParameters(Struct, frozen=True):
    literal_bonus: float = 0.1  # for having all of an anchor's own words
    literal_share: float = 0.7  # of those words, with which an image always fits
    evidence_weight: float = 0.08  # of naive Bayes, beside the similarity
    lift_prior: tuple[float, float] = (3, 0.3)  # intercept, and slope by the word's frequency
    min_lift: float = 2
    min_fit: float = 0.1
    narrow_min_fit: float = 0.4  # added in a narrow view
    fallback_factor: float = 0.4
    min_score: float = 0.01
    neighbours: int = 5
    vote_norm: float = 8  # the p of a p-norm: at 8 the nearest anchor all but decides, and 1 is a plain sum
    max_classes: int = 3
    runner_up_ratio: float = 0.7
    min_likeness: float = 0.25  # the score with which an image may enter a given class that it does not name
    tie_ratio: float = 0.95  # of the best score, from which another given class is as good
    named_ratio: float = 0.8  # the same for a class that the image names
    max_keyword_distance: float = 0.85  # the paper's delta, from the anchors of the image's classes


class SelectionParameters(Struct, frozen=True):
    max_suggested: int = 5
    min_score: float = 0.1
    kind_score: float = 0.8  # of a term of which the image names a synonym or hyponym
    probability_prior: float = 3
    min_probability: float = 0.05
    min_lift: float = 2
    terms_per_word: int = 24
    terms_per_anchor: int = 48


class Parameters(Struct, frozen=True):
    mine_topics: bool = True  # for the default view's leaves; otherwise frequent terms stand in for a query log
    ngram_anchors: bool = False  # untrained, in place of self-trained anchors among word vectors
    sure_only: bool = True  # a person's classes take images by rules, and only implied terms are suggested
    centring_prior: float = 10  # the few rows of a short list share little but chance
    space: SpaceParameters = SpaceParameters()
    queries: QueryParameters = QueryParameters()
    features: FeatureParameters = FeatureParameters()
    subjects: SubjectParameters = SubjectParameters()
    words: WordParameters = WordParameters()
    topics: TopicParameters = TopicParameters()
    levels: LevelParameters = LevelParameters()
    names: NameParameters = NameParameters()
    outline: OutlineParameters = OutlineParameters()
    evidence: EvidenceParameters = EvidenceParameters()
    training: TrainingParameters = TrainingParameters()
    rules: RuleParameters = RuleParameters()
    filing: FilingParameters = FilingParameters()
    selection: SelectionParameters = SelectionParameters()


METHODS: dict[Method, Parameters] = {
    "default": Parameters(),
    "paper": Parameters(
        mine_topics=False,
        ngram_anchors=True,
        sure_only=False,
        levels=LevelParameters(
            term_linkage="complete", prefer_separated=True, distance_only=True, many_of_terms=15, small_class_terms=4
        ),
        filing=FilingParameters(neighbours=10, vote_norm=1),
    ),
}
