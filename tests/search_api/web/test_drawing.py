import re

import pytest

from annotator.explanation import Candidate, Edge, Explanation
from search_api.web.drawing import draw_cut


@pytest.mark.parametrize(("words", "clusters"), [(3, 3), (30, 2), (40, 13)])
def test_the_drawing_shows_or_counts_every_word(words, clusters):
    candidates = [Candidate(f"w{n}", ("tags",), 1, n % clusters + 1, "kept", 0.6, "a name") for n in range(words)]
    drawing = draw_cut(Explanation("default", candidates, [Edge(0, 1, 1.0)]))
    lines = [line for box in drawing.boxes if box.is_kept for line in box.lines]
    counted = sum(int(more[1]) for line in lines if (more := re.fullmatch(r"and (\d+) more", line.text)))
    assert sum(not line.is_note for line in lines) + counted == words
