"""Schemathesis against a server of this test's own."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import CHECKS, load_all_checks

from indexer.service import LocalService
from search_api.collection import Collection
from search_api.web.addresses import QUERY_DEFAULTS
from tests.search_api.web.serving import AUTHORIZED, class_ids, served

CHECK_NAMES = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


@pytest.fixture(scope="module")
def client(api_library):
    """Accepts changes and drops them, so that each route meets the same collection."""

    def drop(*arguments):
        pass

    service = LocalService(Collection(api_library.store))
    service.create_view = service.edit_view = service.delete_view = service.correct = drop
    service.field_values = lambda documents, index: [None] * len(documents)
    with served(api_library, service) as client:
        yield client


def test_no_server_error_and_no_reply_outside_the_schema(client):
    load_all_checks()
    checks = CHECKS.get_by_names(CHECK_NAMES)
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    category = class_ids(client, "shelves")["Dog"]
    succeeded = set()

    def call(case):
        reply = case.call_and_validate(base_url=str(client.base_url), headers=AUTHORIZED, checks=checks)
        if reply.status_code < 300:
            succeeded.add(case.operation.label)

    def exercise(operation):
        modes = schemathesis.GenerationMode
        cases = operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE)

        @seed(7)
        @settings(max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck))
        @given(cases, st.booleans())
        def run(case, names_real_things):
            # Random ids alone would meet nothing but 404s.
            if names_real_things:
                real = {"view": "shelves", "id": "dog-0" if "/images" in operation.path else category}
                case.path_parameters = {name: real[name] for name in case.path_parameters or {}}
            call(case)

        run()

    for operation in operations:
        exercise(operation)
    # A random body is seldom a view that can be built.
    call(schema["/api/views"]["POST"].Case(body={"name": "garden", "terms": ["dog"]}, media_type="application/json"))
    recipe = schema["/api/views/{view}/recipe"]["PUT"]
    call(recipe.Case(path_parameters={"view": "shelves"}, body={"tree": ["Dog"]}, media_type="application/json"))
    call(schema["/api/corrections"]["POST"].Case(body={"ids": ["vase"], "add": ["jug"]}, media_type="application/json"))
    # Changes are dropped here, so there may be none to undo. No picture was seen.
    assert {operation.label for operation in operations} - succeeded <= {
        "GET /api/jobs/{id}",
        "POST /api/by-picture",
        "POST /api/views/{view}/undo",
    }


def test_no_address_breaks_a_page(client):
    real = ["dog", "shelves", "unfiled", "2", "true", "2001", "small", *class_ids(client, "shelves").values()]
    values = st.sampled_from(real) | st.text(max_size=12)

    @seed(7)
    @settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["/", "/all", "/my", "/images/dog-0", "/images/vase/cut", "/images/vase/large", "/review"]),
        st.dictionaries(st.sampled_from([*QUERY_DEFAULTS, "edit"]), values, max_size=3),
    )
    def run(path, parameters):
        reply = client.get(path, params={"view": "shelves", **parameters})
        assert reply.status_code in (200, 404, 422)
        assert "</html>" in reply.text

    run()
