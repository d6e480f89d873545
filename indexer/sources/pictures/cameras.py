"""What cameras and programs write by themselves: descriptions that describe nothing, and names of folders."""

import re

_MOST_MAKER_WORDS = 3
_KIND_OF_CAMERA = re.compile(
    r"\b(?:digital (?:\w+ )?camera|(?:game|trail|action) camera|camera pictures?|dsc)$", re.IGNORECASE
)
_STOCK_PHRASE = re.compile(
    r"default|DCIM[\\/].*|<[^<>]*>|(?i:exif_jpeg\w*|my beautiful picture|created with (?:the )?gimp|"
    r"processed with vsco.*)|Maker:\w+,Date:.*"
)
_SHOOTING_MODE = re.compile(r"[a-z]{3,5}|(?:oz|r?hdr)[a-zA-Z_]*")  # "dav", "oznorCO"
_MAKERS_OF_MODES = frozenset(("huawei", "honor"))
_CARD_FOLDER = re.compile(r"DCIM|\d{3}[A-Z\d_]{5}")


def is_cameras_own(text: str, camera: str) -> bool:
    """Whether a title or caption is a default, such as `SONY DSC`. `camera` is the picture's make and model."""
    text, names = " ".join(text.split()), set(camera.casefold().split())
    if kind := _KIND_OF_CAMERA.search(text):
        # "A digital camera" is what a picture shows.
        maker = text[: kind.start()].split()
        is_make = all(word.casefold() in names or (word.isupper() and len(word) > 1) for word in maker)
        return len(maker) <= _MOST_MAKER_WORDS and (is_make or kind[0] == "DSC")
    if _SHOOTING_MODE.fullmatch(text) and names & _MAKERS_OF_MODES:
        return True
    return bool(_STOCK_PHRASE.fullmatch(text)) or names.issuperset(text.casefold().split())


def is_card_folder(name: str) -> bool:
    """Whether a camera named this folder, as `100CANON`."""
    return _CARD_FOLDER.fullmatch(name) is not None
