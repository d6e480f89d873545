"""What tag names, class names and file names say about an element's purpose.

The words are the web's common vocabulary, model-labelled; none belongs to one site.
Hints are bits of a plain int, because they are combined for every element.
"""

import re
from functools import lru_cache

FRAME = 1  # navigation, footer, sidebar
HEADER = 2
TEASER = 4
ADVERT = 8
PERSON = 16
ORNAMENT = 32
COMMENT = 64
FIGURE = 128
GALLERY = 256
NOTICE = 512  # about cookies
CAPTION = 1024
CREDIT = 2048
UNSEEN = 4096  # for screen readers alone
PRICE = 8192
VIDEO = 16384
ASIDE = 32768
ITEM = 65536
ARTICLE = 131072
BYLINE = 262144
LANDMARK = 524288  # the frame by its tag, which is surer than by a class

NOT_PROSE = FRAME | NOTICE | TEASER | ADVERT | PERSON | COMMENT | ASIDE

_WORDS = {
    FRAME: "nav navbar navigation menu megamenu submenu footer foot sidebar breadcrumb breadcrumbs toolbar "
    "offcanvas masthead navbox pagination pager login signature",
    NOTICE: "cookieconsent cookiebot cookienotice consent gdpr",
    HEADER: "header topbar",
    TEASER: "related teaser teasers recommended recommendation recommendations recommend recirculation recirc "
    "popular trending readmore similar suggested suggestions upsell upsells crosssell latest recent ranking prev "
    "previous next",
    ADVERT: "ad ads advert adverts advertisement advertising adsense adserver sponsor sponsors sponsored promo "
    "promotion banner banners newsletter subscribe subscription paywall signup donate cta werbung affiliate",
    PERSON: "avatar avatars gravatar author authors autor byline profile bio userpic userinfo headshot contributor",
    ORNAMENT: "logo logos icon icons ico favicon sprite pixel button buttons btn badge badges emoji emoticon "
    "emoticons smiley smileys smilie smilies share sharing social rating arrow bullet divider math latex spinner "
    "loader captcha qrcode rss tracking counter",
    COMMENT: "comment comments commentlist",
    FIGURE: "figure",
    GALLERY: "gallery galerie galeria lightbox fancybox slideshow album",
    CAPTION: "caption captions figcaption cutline legend legende thumbcaption gallerytext bildunterschrift",
    CREDIT: "credit credits copyright photographer attribution",
    UNSEEN: "visuallyhidden offscreen",
    PRICE: "price prices preis prix precio",
    VIDEO: "video player audio podcast",
    BYLINE: "source author byline",
}
_BY_WORD: dict[str, int] = {}
for _hint, _words in _WORDS.items():
    for _word in _words.split():
        _BY_WORD[_word] = _BY_WORD.get(_word, 0) | _hint

BY_TAG = {
    "nav": FRAME | LANDMARK,
    "footer": FRAME | LANDMARK,
    "header": HEADER,
    "aside": ASIDE,
    "figure": FIGURE,
    "figcaption": CAPTION,
    "caption": CAPTION,
    "li": ITEM,
    "article": ARTICLE,
}

_FURNITURE_WORDS = frozenset(
    "logo logos icon icons favicon sprite spacer pixel button buttons btn badge badges emoji emoticons smiley smileys "
    "smilies avatar avatars gravatar ads advert advertisement banner banners spinner loader captcha qrcode rss "
    "bullet divider separator newsletter".split()
)
_LOWER_WORD = re.compile(r"[a-z]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# A class such as "has-sidebar" or "tag-logo" tells of the element's state or subject, not of its purpose.
_STATE = re.compile(r"(?:has|no|not|with|without|tag|category|product_cat|product_tag)[-_A-Z]|.*[:\[]")
_UNSEEN = re.compile(r"sr-only|visually-?hidden|screen-?reader|show-for-sr", re.IGNORECASE)


@lru_cache(maxsize=32768)
def of_element(tag: str, classes: str | None, other_name: str | None) -> int:
    hints = BY_TAG.get(tag, 0)
    if classes:
        for name in classes.split():
            hints |= _of_class(name)
    return hints | _of_class(other_name) if other_name else hints


@lru_cache(maxsize=32768)
def _of_class(name: str) -> int:
    if _STATE.match(name):
        return 0
    hints = of_words(name)
    if hints & GALLERY:
        hints &= ~ORNAMENT  # a gallery's "icon" is a thumbnail
    return hints | UNSEEN if _UNSEEN.search(name) else hints


def of_words(text: str) -> int:
    hints = 0
    for word in _WORD.findall(text):
        hints |= _BY_WORD.get(word.lower(), 0)
    return hints


def names_furniture(text: str) -> bool:
    """Whether a lower-case file name or alt text has a word such as "logo"."""
    return not _FURNITURE_WORDS.isdisjoint(_LOWER_WORD.findall(text))
