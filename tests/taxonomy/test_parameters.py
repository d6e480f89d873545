import re
from pathlib import Path
from typing import get_args

from msgspec import Struct, structs

import taxonomy
from annotator.settings import Method
from taxonomy.parameters import METHODS, FilingParameters, Parameters, TopicParameters


def test_one_field_can_be_ablated_in_building(gallery, mined):
    ablated = gallery.view(parameters=Parameters(topics=TopicParameters(terms_per_topic=1)))
    assert max(len(found.terms) for found in ablated.view.walk()) == 1
    assert max(len(found.terms) for found in mined.view.walk()) > 1
    assert gallery.view(parameters=Parameters()).view == mined.view


def test_one_field_can_be_ablated_in_filing(mined):
    texts = ["dog with leash, pizza with cheese"]
    ablated = mined.file(texts, Parameters(filing=FilingParameters(max_classes=1)))
    assert (len(ablated[0].classes), len(mined.file(texts)[0].classes)) == (1, 3)


def test_every_method_has_parameters():
    assert set(METHODS) == set(get_args(Method))


def test_every_field_is_read():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(taxonomy.__file__).parent.rglob("*.py"))
    groups = [Parameters(), *(group for group in structs.astuple(Parameters()) if isinstance(group, Struct))]
    assert {name for group in groups for name in group.__struct_fields__} <= set(re.findall(r"\.(\w+)", source))
