"""Tells a caption from the credit that is written into it."""

import re

from indexer.sources.pages.settings import PAGE

# "Photo", "picture", "source" and "credit" in the web's larger languages; model-labelled.
_LABELS = (
    r"(?:(?:file|stock|featured|archiv|symbol|arkiv)[ -]?)?"
    r"(?:photos?|photographs?|photography|photographer|pictures?|pic|images?|illustration|credits?|crédits?|créditos?|"
    r"source|copyright|fotos?|fotografía|fotografia|fotografie|fotograf|fotoğraf|bild|bilder|bildquelle|bildrechte|"
    r"quelle|grafik|fuente|fonte|imagen|imagem|immagine|beeld|bron|kuva|zdroj|źródło|kaynak|sumber|ảnh|фото|источник|"
    r"φωτογραφία|사진|写真|撮影|摄影|攝影|图片来源|圖片來源|来源|صورة|צילום|फोटो)"
    r"(?: (?:credits?|source|photo))?"
)
_LABELLED = re.compile(
    rf"©|\(c\) (?=[A-Z\d])|(?<!\w)(?:{_LABELS} ?[:：]|fot\. |"
    r"(?:photos?|photograph|photographed|photography|image|picture|illustration)(?: courtesy| by| via| credit)\b|"
    r"courtesy of )",
    re.IGNORECASE,
)
_AGENCY = re.compile(
    r"\b(?:Getty|Reuters|REUTERS|AFP|AP|EPA|EFE|dpa|Shutterstock|iStock|Alamy|Unsplash|Pixabay|Pexels|Wikimedia|"
    r"Flickr|Adobe Stock|Imago|IMAGO|CC[ -]BY|[Pp]hoto|[Ff]oto)\b"
)
_SLASHED = re.compile(r"\w ?/ ?[A-Z]")
_BRACKETED_END = re.compile(r"[(\[（]([^()\[\]（）]{2,100})[)\]）]\.?$")
_SENTENCE_END = re.compile(r"[.!?。»”\"] +(?=[^.!?]{2,70}$)")
_JOINERS = " |/-–—•·,;([（"


def split_credit(text: str) -> tuple[str, str]:
    """The caption and the credit. Either may be empty."""
    for label in _LABELLED.finditer(text, max(0, len(text) - PAGE.longest_credit)):
        caption, credit = text[: label.start()], text[label.start() :]
        if _opens_a_credit(caption, credit):
            if caption.rstrip().endswith(("(", "[", "（")):
                credit = credit.rstrip(".").rstrip(")]）")
            return caption.rstrip(_JOINERS), credit
    if (bracketed := _BRACKETED_END.search(text[-110:])) and _is_names(bracketed[1]):
        return text.removesuffix(bracketed[0]).rstrip(), bracketed[1]
    if (end := _SENTENCE_END.search(text, max(0, len(text) - 80))) and _is_names(text[end.end() :]):
        return text[: end.end()].rstrip(), text[end.end() :]
    if "/" in text and text.count(" ") < 6 and _AGENCY.search(text) and _is_names(text):
        return "", text
    return text, ""


def _opens_a_credit(before: str, rest: str) -> bool:
    """ "Photo: a heron in the reeds" is a caption, and so is "a photo by the lake"."""
    if rest.startswith("©"):
        return True
    if not before:
        return _share_of_lower_case(rest.partition(":")[2] or rest.split(" ", 2)[-1]) <= PAGE.labelled_lower_case
    return not rest[0].islower() or not before.rstrip()[-1:].isalnum()


def _is_names(text: str) -> bool:
    return (
        bool(_AGENCY.search(text) or _SLASHED.search(text)) and _share_of_lower_case(text) <= PAGE.unlabelled_lower_case
    )


def _share_of_lower_case(text: str) -> float:
    words = text.split()
    return sum(word.islower() for word in words) / len(words) if len(words) > 2 else 0.0
