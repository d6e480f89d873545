"""Places, keyword trees, faces, credits and a camera's own words."""

import pytest

from tests.indexer.sources.pictures.test_pictures import exif_with, with_iptc
from tests.indexer.sources.reading import picture, read, save, xmp, xmp_list


def record_of(tmp_path, data, **options):
    (record,) = read(save(tmp_path / "a.jpg", data), **options).records
    return record


@pytest.mark.parametrize(
    "data",
    [
        with_iptc(picture(), [(90, b"Ghent"), (92, b"12 Mill Lane"), (101, b"Belgium")]),
        picture(xmp=xmp("<photoshop:City>Ghent</photoshop:City><photoshop:Country>Belgium</photoshop:Country>")),
        picture(
            xmp=xmp(
                "<ext:LocationShown><rdf:Bag>"
                '<rdf:li ext:City="Ghent" ext:CountryName="Belgium"/></rdf:Bag></ext:LocationShown>'
            )
        ),
    ],
    ids=["iptc", "xmp", "extension"],
)
def test_city_and_country_are_tags_but_a_street_is_not(tmp_path, data):
    assert record_of(tmp_path, data).texts.tags == ("Ghent", "Belgium")


@pytest.mark.parametrize(
    "tree",
    [
        xmp_list("lr:hierarchicalSubject", "Birds|Waders|Curlew", "darktable|exported"),
        xmp_list("digiKam:TagsList", "Birds/Waders/Curlew"),
    ],
)
def test_every_level_of_a_keyword_tree_is_a_tag(tmp_path, tree):
    record = record_of(tmp_path, picture(xmp=xmp(xmp_list("dc:subject", "Curlew", "mud") + tree)))
    assert record.texts.tags == ("Curlew", "mud", "Birds", "Waders")
    assert record.extra == {"keyword_tree": ["Birds > Waders > Curlew"]}


@pytest.mark.parametrize(
    "face",
    [
        '<rs:Regions rdf:parseType="Resource"><rs:RegionList><rdf:Bag><rdf:li>'
        '<rdf:Description rs:Name="Ann Lee" rs:Type="Face"/></rdf:li></rdf:Bag></rs:RegionList></rs:Regions>',
        xmp_list("ext:PersonInImage", "Ann Lee"),
    ],
)
def test_a_name_on_a_face_is_read_only_when_asked_for_wherever_it_was_copied(tmp_path, face):
    copies = xmp_list("dc:subject", "Ann Lee", "picnic") + xmp_list("lr:hierarchicalSubject", "Family|Ann Lee")
    assert "Ann" not in repr(record_of(tmp_path, picture(xmp=xmp(face + copies))))
    assert record_of(tmp_path, picture(xmp=xmp(face)), include=("people",)).texts.tags == ("Ann Lee",)


@pytest.mark.parametrize(
    ("description", "make", "is_kept"),
    [
        ("ACME Digital Still Camera", "", False),
        ("Acme Digital Camera", "ACME", False),
        ("Acme DSC", "", False),
        ("Exif_JPEG_PICTURE", "", False),
        ("Acme Z5", "Acme", False),
        ("dav", "HUAWEI", False),
        ("cat", "Acme", True),
        ("An old digital camera", "Acme", True),
        ("A digital camera", "Acme", True),
    ],
)
def test_a_cameras_own_description_is_no_caption_or_title(tmp_path, description, make, is_kept):
    exif = exif_with(ImageDescription=description, Make=make, Model="Z5", XPComment="Our pond".encode("utf-16-le"))
    texts = record_of(tmp_path, picture(exif=exif, xmp=xmp(f"<dc:title>{description}</dc:title>"))).texts
    assert (texts.title, texts.caption) == ((description, description) if is_kept else ("", "Our pond"))


@pytest.mark.parametrize(
    ("entries", "credit", "beside"),
    [
        ([(110, b"Coast Agency"), (80, b"Ann Lee")], "Coast Agency", {"creator": "Ann Lee"}),
        ([(110, b"Ann Lee/Coast Agency"), (80, b"Ann Lee")], "Ann Lee/Coast Agency", {}),
        ([(80, b"Ann Lee")], "Ann Lee", {}),
    ],
)
def test_the_by_line_is_shown_beside_the_credit(tmp_path, entries, credit, beside):
    record = record_of(tmp_path, with_iptc(picture(), entries))
    assert (record.credit, record.extra, record.credit_columns) == (credit, beside, tuple(beside))
