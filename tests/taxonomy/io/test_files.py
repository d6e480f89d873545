import pytest

from annotator.errors import PicdexError
from taxonomy.io.files import import_view, read_terms, read_tree

LOG = "user,query,count\nann,red panda,1200\nbo,café,2\nann,café,3\n"


def counts(text, encoding="utf-8"):
    return {user: terms.counts for user, terms in read_terms(text.encode(encoding)).items()}


def paths(text):
    return [" / ".join(given.path) for given in read_tree(text.encode()).classes]


def test_a_list_is_kept_verbatim_and_repeats_are_counted():
    listed = 'Dog\n\nboat, punt\nsearch, rescue\nkeyword\n"old mill"\ndog\n dog \n'
    assert counts(listed) == {"": {"dog": 3, "boat, punt": 1, "search, rescue": 1, "keyword": 1, '"old mill"': 1}}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LOG, "utf-8"),
        (LOG, "utf-16"),
        (LOG.replace("\n", "\r\n"), "utf-8-sig"),
        (LOG.replace(",", ";").replace("1200", "1.200"), "utf-8"),
        (LOG.replace(",", "\t").replace("1200", "1200.0"), "utf-8"),
        ("Searches in May\n\n" + LOG.replace("user,query,count", "User ID,Search Term,Searches") + ",,\n", "utf-8"),
        (LOG.replace("1200", '"1,200"'), "utf-8"),
        (LOG.replace("1200", "1.2E+03").replace("ann,café", "ANN,café").replace(" ", "\xa0"), "utf-8"),
    ],
)
def test_a_log_however_it_was_saved(text, encoding):
    expected = {"": {"café": 5, "red panda": 1200}, "ann": {"café": 3, "red panda": 1200}, "bo": {"café": 2}}
    assert counts(text, encoding) == expected


def test_a_log_of_one_column():
    assert counts('Query\ndog\n"boat, punt"\ndog\n') == {"": {"dog": 2, "boat, punt": 1}}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\n \n", "no queries"),
        ("query,count\n", "no queries"),
        ("dog,12\ncat,3\n", "no query column"),
        ("query,count\ndog,many\n", "Line 2 has the count 'many'"),
        ("query,count\nboat, punt,3\n", "Line 2 has more cells"),
        ("PK\x03\x04", "not a text file"),
    ],
)
def test_unclear_logs_are_refused(text, reason):
    with pytest.raises(PicdexError, match=reason):
        counts(text)


@pytest.mark.parametrize(
    "text",
    [
        "Music\nMusic > AC/DC\nMusic > Jazz, Blues\n",
        "# version 3\n1 - Music\n22 - Music>AC/DC\r\n\n23 - Music  >  Jazz, Blues",
        "Music\n  - AC/DC\n  - Jazz, Blues\n",
        "Music\nMusic\tAC/DC\nMusic\tJazz, Blues\n",
        'Category\nMusic\nMusic › AC/DC\n"Music › Jazz, Blues"\n',
        "Level 1;Level 2\nMusic;\n;AC/DC\n;Jazz, Blues\n",
    ],
)
def test_a_tree_however_it_was_written(text):
    assert paths(text) == ["Music", "Music / AC/DC", "Music / Jazz, Blues"]


@pytest.mark.parametrize(("text", "reason"), [("", "no classes"), (">".join("abcdefghijklm"), "13 levels")])
def test_bad_trees_are_refused(text, reason):
    with pytest.raises(PicdexError, match=reason):
        paths(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Music > Jazz", "line 1"),
        ('[[class]]\npath = ["A"]\nterm = ["x"]', "unknown field `term`"),
        ('[[class]]\npath = ["A"]\nid = "a/b"', "The id 'a/b'"),
        ('[[class]]\npath = ["A"]\n[[class]]\npath = ["a"]', "path 'a' stands 2 times"),
    ],
)
def test_mistakes_in_an_edited_view_are_named(text, reason):
    with pytest.raises(PicdexError, match=reason):
        import_view(text.encode())
