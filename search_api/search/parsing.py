"""The syntax of a query: words, "a phrase", -word and -"a phrase". Everything else is plain text."""

import re

from msgspec import Struct

_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
# A minus counts at the start of a word only, and not before a number. An unclosed quote runs to the end.
_PART = re.compile(r'(?P<minus>(?<!\S)-(?=[^\s\d-]))?(?:"(?P<phrase>[^"]*)"?|(?P<word>[^\s"]+))')
_INCHES = re.compile(r'(?<=\d)"')


class Parsed(Struct):
    words: list[str] = []
    phrases: list[str] = []
    excluded: list[str] = []  # words and phrases alike

    def with_words(self, words: str) -> str:
        """The query's text with other free words."""
        excluded = [f'-"{text}"' if " " in text else f"-{text}" for text in self.excluded]
        return " ".join([words, *(f'"{phrase}"' for phrase in self.phrases), *excluded])


def parse(text: str) -> Parsed:
    text = text.translate(_QUOTES)
    if text.count('"') % 2:
        text = _INCHES.sub(" ", text, count=1)
    parsed = Parsed()
    for part in _PART.finditer(text):
        if part["minus"]:
            parsed.excluded.append(part["word"] or part["phrase"])
        elif part["word"]:
            parsed.words.append(part["word"])
        elif part["phrase"].strip():
            parsed.phrases.append(part["phrase"])
    return parsed
