"""The five worked examples of Liu's "Annotating Web Image Using Parallel Graph Bipartition and Word Clustering"."""

from annotator.texts import Texts
from search_api.schema.document import Document, Source

# Its Table I: how often each word stands on the page of "the rock".
_MENTIONS = (
    "rock 186, sky 151, cloud 117, bird 108, clap 60, reflection 40, water 39, black 30, real 29, way 28, blue 24, "
    "depth 23, photograph 22, eye 17, place 16, center 15, capture 15, horizon 15, angle 14, sharpness 14, island 14, "
    "people 13, frame 12, sea 12, crop 12, subject 12, border 12, nature 12, flawless 11, life 11"
)
_PAGE = ", ".join(word for word, count in map(str.split, _MENTIONS.split(", ")) for _ in range(int(count)))


def _candidates(words: str) -> Texts:
    return Texts(text=", ".join(words.split()))


# Each image, and the words that the paper keeps. The last four are its Figure 6, which gives no counts or fields.
EXAMPLES = [
    (
        Document(
            "416147", Source(texts=[Texts(title="the rock", tags=("landscape", "sea", "sand", "tourist"), text=_PAGE)])
        ),
        "landscape sea sand tourist rock sky cloud bird reflection water way blue island people nature",
    ),
    *(
        (Document(id, Source(texts=[_candidates(words)])), kept)
        for id, words, kept in (
            (
                "513957",
                "skater ice sharp action pose reflection speed silver glove team position magazine sport background "
                "lens capture subject power face body",
                "skater ice sport speed pose capture body face glove team",
            ),
            (
                "553303",
                "animal nature rural lighting color herd sheep sun mood scene effect view mist fog flock dream sky "
                "circle picture look",
                "animal nature rural herd sheep sun fog mist flock sky",
            ),
            (
                "564324",
                "beach sky sand water zanzibar boat sea cloud white bright winter shadow color scene picture blue cold "
                "line edge",
                "beach sky sand water boat sea cloud winter cold blue",
            ),
            (
                "642804",
                "lighting dog atmosphere walk forest person woods darkness nature exposure grass beauty landscape "
                "nature mood depth beauty frame shadow picture",
                "dog forest woods nature grass person landscape walk beauty",
            ),
        )
    ),
]
