"""The field for documents that are about to be indexed."""

from copy import deepcopy
from datetime import date

import pytest
from elasticsearch import Elasticsearch, helpers

from annotator.errors import PicdexError
from indexer.enrich.annotating import Enricher
from indexer.library import Library
from search_api.web.annotating import MAX_DOCUMENTS
from taxonomy.recipe import Terms
from tests.made_up import index, jsonl, records
from tests.search_api.web.serving import AUTHORIZED, served

NEW = [{"_id": row["id"], "_source": {"about": row["caption"], "description": "by Smith"}} for row in records(12, 100)]
COLUMNS = ("--column", "caption=about", "--column", "text=")


def enriched(photos, *options):
    photos.create(0).put({row["id"]: {"about": row["caption"], "description": "by Smith"} for row in records(60)})
    photos.enrich("--write", *COLUMNS, *options)
    return Enricher(str(photos.store))


@pytest.mark.parametrize("view", ["default", "mine"])
def test_a_value_is_the_one_that_enrich_would_write(photos, view):
    enricher = enriched(photos)
    Library(str(photos.store)).create_views({"mine": Terms({"dog": 3, "boat": 2})})
    photos.enrich("--write", "--view", view)
    values = enricher.values(NEW)
    assert any(value["class_ids"] for value in values) and "smith" not in str(values).lower()
    photos.put({each["_id"]: each["_source"] for each in NEW})
    photos.enrich("--write")
    assert [photos.values()[each["_id"]] for each in NEW] == values


def test_the_helper_adds_the_field_to_whole_documents_alone(photos):
    enricher = enriched(photos)
    Library(str(photos.store)).block(images=["i3"])
    actions = [
        NEW[0],
        {"_id": 0, "_op_type": "create", "routing": "r", "about": "a zebra", "date": date(1999, 5, 17)},
        '{"about": "a lion"}',
        {"_id": "i1", "_op_type": "update", "doc": {"likes": 1}},
        {"_id": "i2", "_op_type": "delete"},
        {"_id": "i3", "about": "a blocked dog"},
    ]
    before = deepcopy(actions)
    sent = list(enricher.actions(iter(actions)))
    assert actions == before and sent[3:] == actions[3:]
    helpers.bulk(Elasticsearch(photos.proxy.url), sent, index=photos.name)
    hits = photos.hits()
    assert hits["0"]["_routing"] == "r" and hits["0"]["_source"].keys() == {"about", "date", "picdex"}
    assert photos.ranked("zebras") == ["0"] and len(photos.ranked("lions")) == 1
    own = {"about": "a dog", "picdex": {"rank": 7}}
    assert list(enricher.actions([own])) == [own]


def test_the_options_of_another_index_are_never_guessed(photos, tmp_path):
    index(tmp_path / "plain", jsonl(tmp_path / "rows.jsonl", records(6)))
    with pytest.raises(PicdexError, match="run `picdex enrich` first"):
        Enricher(str(tmp_path / "plain")).values(NEW)
    enricher, other = enriched(photos), f"{photos.name}-other"
    photos.create(6, other, first=60).enrich(url=f"{photos.proxy.url}/{other}")
    with pytest.raises(PicdexError, match="give `index`"):
        enricher.values(NEW)
    assert "smith" not in str(enricher.values(NEW, photos.name)) and "smith" in str(enricher.values(NEW, other))


def test_the_route_needs_the_token_and_states_its_limits(photos):
    expected = enriched(photos).values(NEW)
    with served(Library(str(photos.store))) as client:

        def post(documents, headers=AUTHORIZED):
            return client.post("/api/annotate", json={"documents": documents}, headers=headers)

        assert post(NEW).json() == {"values": expected}
        assert post([]).json() == {"values": []}
        assert post(NEW, {}).status_code == 401
        assert post([{"_source": {"about": "a " * 3_000_000}}]).status_code == 413
        assert f"{MAX_DOCUMENTS} items" in post([{"_source": {}}] * (MAX_DOCUMENTS + 1)).json()["detail"]
        assert post([{"about": "a dog"}]).status_code == 422
        odd = post([{"_source": {}}, {"_source": {"about": [1, {"a": None}], "width": "wide", "id": {}}}])
        assert [value["keywords"] for value in odd.json()["values"]] == [[], []]
        headers = AUTHORIZED | {"Content-Type": "application/json"}
        for source in ('{"about": "\\ud800"}', '{"a": ' * 900 + "1" + "}" * 900, '{"about": NaN, "n": 1e999}'):
            body = f'{{"documents": [{{"_source": {source}}}]}}'
            assert client.post("/api/annotate", content=body, headers=headers).status_code in (200, 422)
