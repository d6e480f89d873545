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


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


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
    "loader captcha qrcode rss tracking counter editsection",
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

_FURNITURE_WORDS = word_set(
    "logo logos favicon sprite spacer btn emoji emoticons smilies avatar avatars gravatar ads advert "
    "advertisement banner banners captcha qrcode rss newsletter"
)
# In the name of a photograph these are more likely its subject.
_DRAWN_FURNITURE_WORDS = _FURNITURE_WORDS | word_set(
    "icon icons pixel button buttons badge badges smiley smileys smiles spinner loader bullet divider separator"
)
_LOWER_WORD = re.compile(r"[a-z]+")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A class such as "has-sidebar" or "tag-logo" tells of the element's state or subject, not of its purpose.
_STATE = re.compile(
    r"(?:has|no|not|with|without|tag|category|product_cat|product_tag)[-_A-Z]|.*(?:[:\[]|slide-+(?:next|prev))"
)
_UNSEEN = re.compile(r"sr-only|visually-?hidden|screen-?reader", re.IGNORECASE)
_TELLING = frozenset(word.encode() for word in (*_BY_WORD, "sr", "visually", "screen", "screenreader"))
_LETTERS_ALONE = bytes(code if 97 <= code <= 122 else 32 for code in range(256))


@lru_cache(maxsize=32768)
def of_element(tag: str, classes: str, other_name: str) -> int:
    hints = BY_TAG.get(tag, 0)
    names = f"{classes} {other_name}"
    if _TELLING.isdisjoint(_words_of(names)):  # as for most elements
        return hints
    for name in names.split():
        hints |= _of_class(name)
    return hints


@lru_cache(maxsize=32768)
def _of_class(name: str) -> int:
    words = _TELLING.intersection(_words_of(name))
    if not words or _STATE.match(name):
        return 0
    hints = UNSEEN if _UNSEEN.search(name) else 0
    for word in words:
        hints |= _BY_WORD.get(word.decode(), 0)
    return hints & ~ORNAMENT if hints & GALLERY else hints  # a gallery's "icon" is a thumbnail


def _words_of(names: str) -> list[bytes]:
    if not names.islower():
        names = " ".join(_CAPITAL.split(names)).lower()
    return names.encode().translate(_LETTERS_ALONE).split()


def names_furniture(text: str, is_photograph: bool) -> bool:
    """Whether a lower-case file name or alt text has a word such as "logo"."""
    return not (_FURNITURE_WORDS if is_photograph else _DRAWN_FURNITURE_WORDS).isdisjoint(_LOWER_WORD.findall(text))
