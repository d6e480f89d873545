"""Words in Chinese, Japanese and Korean, which spaces do not set apart."""

import re
from collections import Counter
from collections.abc import Iterable

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
HANGUL = "\uac00-\ud7a3"
THAI_AND_KIN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + THAI_AND_KIN

_KANA = re.compile(f"[{HIRAGANA}{KATAKANA}]")
# One trailing kana that makes a noun or adjective of the kanji before it (夕焼け) belongs to that word.
_RUNS = re.compile(f"[{HAN}]+[けりみきちれめびえい]?|[{KATAKANA}]+|[{HIRAGANA}]+|[{HANGUL}]+|[{THAI_AND_KIN}]+")
_PARTICLE_AT_ENDS = re.compile("^(から|まで|[のはがをにへでと])?(.*?)(から|まで|です|ます|[のはがをにへでと])?$")
_JAPANESE_ENDING = re.compile(".*(る|た|て|ない|ます|です|ました)$")
_KOREAN_PARTICLE = re.compile(
    "(?<=.)(에서는|에서|에게|으로|부터|까지|처럼|[을를는에])$|(?<=..)(들[이은의]?|[은의와가])$"
)
_DOUBTFUL_KOREAN_PARTICLES = "이가은의와과도로만"
_SCRIPTS = {
    language: re.compile(f"[{letters}]")
    for language, letters in {
        "ja": HIRAGANA + KATAKANA,
        "zh": HAN,
        "ko": HANGUL,
        "ar": "\u0621-\u064a",
        "he": "\u05d0-\u05ea",
    }.items()
}
_DOUBTFUL_TAGS = ("vn", "an", "j", "l", "x")  # nominal verbs and adjectives, abbreviations, set phrases, unknown
_KANA_SHARE = 0.05
LONGEST_KANJI_WORD = 4


def is_unspaced(word: str) -> bool:
    return word[0] >= "\u0e01" and _RUNS.match(word) is not None


def is_hangul(word: str) -> bool:
    return "\uac00" <= word[0] <= "\ud7a3"


def is_han(word: str) -> bool:
    return word[0] >= "\u3400" and is_unspaced(word) and not is_hangul(word)


def is_grammar(word: str) -> bool:
    """Whether a run of hiragana is a particle or an ending rather than a word."""
    return "\u3041" <= word[0] <= "\u309f" and (
        len(word) == 1 or word in ("から", "まで") or bool(_JAPANESE_ENDING.match(word))
    )


def segment(text: str) -> list[str]:
    """Splits a stretch of unspaced script. Every character is in one of the words."""
    japanese = _KANA.search(text) is not None
    words: list[str] = []
    for run in _RUNS.findall(text):
        if is_han(run) and not (japanese and len(run) <= LONGEST_KANJI_WORD):
            import rjieba

            words += rjieba.cut(run)
        elif "\u3041" <= run[0] <= "\u309f" and (parts := _PARTICLE_AT_ENDS.match(run)):
            words += filter(None, parts.groups())
        else:
            words.append(run)
    return words


def korean_stem(word: str) -> str:
    return _KOREAN_PARTICLE.sub("", word)


def doubtful_korean_stem(word: str) -> str:
    """The word without a last syllable that may be a particle, or may be its own."""
    return word[:-1] if len(word) > 1 and word[-1] in _DOUBTFUL_KOREAN_PARTICLES else word


def is_chinese_name(word: str) -> bool:
    import rjieba

    return len(word) > 1 and any(tag[:2] in ("nr", "ns", "nt") for _, tag in rjieba.tag(word))


def is_chinese_noun(word: str) -> bool | None:
    """None unless jieba has it as one word, of one sort."""
    import rjieba

    tags = [tag for _, tag in rjieba.tag(word, False)]
    return None if len(tags) != 1 or tags[0] in _DOUBTFUL_TAGS else tags[0].startswith("n")


def script_language(word: str) -> str:
    """The language that a word's script suggests, or none."""
    return next((language for language, script in _SCRIPTS.items() if script.search(word)), "")


def language_by_script(words: Iterable[str]) -> str:
    """The language that the commonest such script among these words suggests, or none."""
    counts = Counter(filter(None, map(script_language, words)))
    if counts["ja"] > _KANA_SHARE * counts["zh"]:  # most Japanese nouns are in Han characters
        counts["ja"] += counts.pop("zh", 0)
    return max(counts, key=counts.__getitem__, default="")
