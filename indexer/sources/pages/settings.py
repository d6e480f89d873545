"""The thresholds of page segmentation. The signs of content are weighed in weights.json."""

from msgspec import Struct


class PageSettings(Struct, frozen=True):
    # The main text. Prose is measured in UTF-8 bytes
    main_share: float = 0.65  # of a box's prose, that a child needs to be the main text in its place
    side_prose_weight: float = 0.2  # in a sidebar or a teaser; not 0, since a hint may be wrong
    distinct_title: int = 20  # the characters that a heading needs to be recognised in the page's title
    photo_page_prose: int = 1500  # under a longer text, comments are about the text and not the image

    # Grids of like images
    least_grid: int = 3
    least_leading_grid: int = 6  # to be the page's subject among teasers, or ahead of an article
    strip_gap: int = 4  # the most elements from one image of a strip to the next
    prose_per_thumbnail: int = 200  # with less, the text only introduces the grid
    longest_introduction: int = 1200

    # Signs of content. Sizes are in pixels
    hopeless_score: float = -6.0  # an image whose place scores this is not examined further
    small_side: int = 120
    large_side: int = 500
    least_aspect: float = 0.25  # width over height; beyond these two an image is a strip
    most_aspect: float = 3.5
    most_uses: int = 2  # on one page; more make it repeated
    described_spaces: int = 3  # in an alt text that is a description
    least_declared_name: int = 6  # characters of a file name in the page's metadata, to be looked for
    most_declared_uses: int = 4  # a name in more addresses is a folder's
    card_prose: int = 400  # a box with more is no teaser's card
    card_images: int = 8
    least_rating_symbols: int = 3  # side by side, as the stars of a rating are
    most_rating_symbols: int = 10
    picture_width: int = 300  # an image on offer at this width is no icon
    full_width: int = 800  # an image on offer at this width is preferred to the one that it links to

    # Captions and credits. Lengths are in characters
    enough_text: int = 150  # a block stops growing here
    unmarked_caption: int = 400  # the longest in a card, or in italics or small print
    caption_in_flow: int = 120  # the longest among an article's paragraphs
    figure_images: int = 6  # the most that share one caption
    longest_credit: int = 120
    longest_abbreviation: int = 3
    labelled_lower_case: float = 0.5  # the share of lower-case words that a credit may have after "Photo:"
    unlabelled_lower_case: float = 0.4  # the same with no such label


PAGE = PageSettings()
