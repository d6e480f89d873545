import random

import pytest

from taxonomy.given import lay_out
from taxonomy.io.files import read_terms, read_tree, write_tree
from taxonomy.io.lists import read_interests, write_interests
from taxonomy.recipe import tree_recipe
from taxonomy.view import View

AWKWARD = ["1. FC Köln", "2. Bundesliga", "E. coli", "AC/DC", "- minus", "Category", "Note:", "# one", "boat, punt"]


def paths(text):
    return [" > ".join(given.path) for given in read_tree(text.encode()).classes]


@pytest.mark.parametrize(
    "text",
    [
        "Dogs, Cats,\nSteam trains, Horses,\n",
        "1. Dogs\n2. Cats\n\n3. Steam trains\n10. Horses",
        "1) Dogs\r\n2)Cats\r\n(3) Steam  trains\r\n4 - Horses",
        "1. Dogs 2. Cats 3. Steam trains 4. Horses",
        "a. Dogs\nb. Cats\nc. Steam trains\nd. Horses",
        "My interests:\n- Dogs\n* **Cats**\n  •\tSteam trains\n- [x] Horses\n---",
        "Dogs; Cats | Steam trains, and Horses.",
        "Dogs、Cats，Steam trains\tHorses, etc.",
        "Dogs (Cats, Steam trains)\n#Horses",
        '"Dogs", "Cats", Steam trains,"Horses"',
    ],
)
def test_interests_however_they_were_pasted(text):
    assert read_interests(text) == ["Dogs", "Cats", "Steam trains", "Horses"]


def test_what_only_looks_like_a_marker_or_a_separator_stays():
    terms = [
        "1. FC Köln",
        "E. coli",
        "3.5 inch disks",
        "1,000 islands",
        "fish and chips",
        "U.S.A.",
        "C#",
        "Java (island)",
    ]
    assert read_interests("\n".join([*terms, '"Paris, Texas"'])) == [*terms, "Paris, Texas"]


@pytest.mark.parametrize(
    "text",
    [
        "Transport\n  Trains\nAnimals\n  Dogs\n  Birds > Penguins",
        "Transport\n\tTrains\nAnimals\n\tDogs\n\tBirds\n\t\tBirds > Penguins",
        "Transport\n  Trains\nAnimals\n  Dogs\n  Birds\nBirds > Penguins",
        "Transport/Trains\nAnimals/Dogs\n/Animals/Birds/Penguins/",
        "Transport\nTransport\\Trains\nAnimals\nAnimals / Dogs\nAnimals/Birds\nAnimals/Birds/Penguins",
        "Transport:\n- Trains\nAnimals:\n- Dogs\n- Birds\n  - Penguins",
        "1. Transport\n1.1 Trains\n2. Animals\n2.1 Dogs\n2.2. Birds\n2.2.1 Penguins",
        "1. Transport\n   a. Trains\n2. Animals\n   a. Dogs\n   b. Birds → Penguins",
        "Transport\n└── Trains\nAnimals\n├── Dogs\n└── Birds\n    └── Penguins",
        "Transport > Trains\n Animals > Dogs\nAnimals > Birds > Penguins",
    ],
)
def test_a_tree_keeps_its_levels_and_its_order(text):
    view = View("mine", read_tree(text.encode()))
    lay_out(view, view.recipe)
    assert write_tree(view) == "Transport\n    Trains\nAnimals\n    Dogs\n    Birds\n        Penguins"


def test_a_slash_in_a_name_stays():
    assert paths("Jazz\nAC/DC\nBlues") == ["Jazz", "AC/DC", "Blues"]
    assert paths("Music\n  AC/DC\n  Either/Or") == ["Music", "Music > AC/DC", "Music > Either/Or"]


@pytest.mark.parametrize("seed", range(30))
def test_what_is_written_for_editing_reads_back_unchanged(seed):
    chance = random.Random(seed)
    terms = chance.sample([*AWKWARD, '"old mill"', "and so", "dog", "1. a 2. b", "?"], chance.randint(1, 5))
    assert read_interests(write_interests(terms)) == terms
    view = View("mine", tree_recipe(chance.sample(AWKWARD, chance.randint(1, 2)) for _ in range(3)))
    lay_out(view, view.recipe)
    assert paths(write_tree(view)) == [" > ".join(step.name for step in view.path(each.id)) for each in view.walk()]


def test_a_numbered_file_of_terms_loses_its_numbers():
    assert read_terms(b"1. Dogs\n2. boat, punt\n")[""].counts == {"Dogs": 1, "boat, punt": 1}


@pytest.mark.parametrize(
    "log",
    [
        "query,count\ndog,1\ncat,1\nTotal,2\n",
        "query,count\nGrand total:,90\ndog,1\ncat,1\n",
        "query;count\ndog;1\ncat;1\nGesamt;\n",
        "query\ndog\ncat\nTOTAL\n",
        "user,query,count\nann,dog,1\nann,cat,1\nann,Subtotal,2\n,Total (2 rows),2\n",
    ],
)
def test_a_total_is_no_query_and_is_reported(log):
    notes = []
    assert read_terms(log.encode(), notes.append)[""].counts == {"cat": 1, "dog": 1}
    assert len(notes) == 1


@pytest.mark.parametrize("log", ["query,count\ndog,9\ntotal,2\n", "user,query\nann,dog\nann,total\n", "dog\ntotal\n"])
def test_a_search_for_total_is_one(log):
    assert "total" in read_terms(log.encode())[""].counts
