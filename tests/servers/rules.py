"""What Elasticsearch, or its serverless form, would refuse although OpenSearch takes it."""

import inspect
import json
import re
from functools import cache
from urllib.parse import parse_qs, urlsplit

from elasticsearch import Elasticsearch

# The official client is generated from the API specification, so its signatures say what each endpoint takes.
# An endpoint is listed only if the specification offers it on serverless too.
_NAME = r"/[^_/][^/]*"
_ENDPOINTS = [
    ("GET|HEAD", "/", "info"),
    ("POST|PUT", f"({_NAME})?/_bulk", "bulk"),
    ("GET|POST", f"({_NAME})?/_search", "search"),
    ("GET|POST", f"({_NAME})?/_msearch", "msearch"),
    ("GET|POST", "/_search/scroll", "scroll"),
    ("DELETE", "/_search/scroll", "clear_scroll"),
    ("POST", f"{_NAME}/_pit", "open_point_in_time"),
    ("DELETE", "/_pit", "close_point_in_time"),
    ("GET|POST", f"{_NAME}/_count", "count"),
    ("GET|POST", f"({_NAME})?/_mget", "mget"),
    ("GET|POST", f"{_NAME}/_field_caps", "field_caps"),
    ("GET", f"{_NAME}/_doc/[^/]+", "get"),
    ("PUT|POST", f"{_NAME}/_doc/[^/]+", "index"),
    ("DELETE", f"{_NAME}/_doc/[^/]+", "delete"),
    ("POST", f"{_NAME}/_update/[^/]+", "update"),
    ("POST", f"{_NAME}/_update_by_query", "update_by_query"),
    ("GET|POST", f"{_NAME}/_refresh", "indices.refresh"),
    ("GET", f"{_NAME}/_mapping", "indices.get_mapping"),
    ("PUT|POST", f"{_NAME}/_mapping", "indices.put_mapping"),
    ("GET", f"({_NAME})?/_settings(/[^/]+)?", "indices.get_settings"),
    ("GET", f"({_NAME})?/_alias(/[^/]+)?", "indices.get_alias"),
    ("GET", "/_resolve/index/[^/]+", "indices.resolve_index"),
    ("GET|POST", f"{_NAME}/_validate/query", "indices.validate_query"),
    ("GET", "/_scripts/[^/]+", "get_script"),
    ("PUT", "/_scripts/[^/]+", "put_script"),
    ("POST", "/_aliases", "indices.update_aliases"),
    ("GET|HEAD", _NAME, "indices.get"),
    ("PUT", _NAME, "indices.create"),
    ("DELETE", _NAME, "indices.delete"),
]
_STACK_SETTINGS = ("number_of_shards", "number_of_replicas", "auto_expand_replicas", "max_result_window")
_MAX_CLAUSES = 1024
_EXPENSIVE = {"prefix", "wildcard", "regexp", "fuzzy", "script", "script_score"}
_LEAVES = {"term", "terms", "range", "rank_feature", "match_phrase", "match"}


class Rules:
    def __init__(self):
        self._feature_fields = set()

    def objection(self, method, target, body):
        """Why the request would be refused, or None."""
        address = urlsplit(target)
        names = (name for verbs, path, name in _ENDPOINTS if method in verbs and re.fullmatch(path, address.path))
        endpoint = next(names, None)
        if endpoint is None:
            return f"{method} {address.path} is not known to be on serverless Elasticsearch"
        lines = [
            json.loads(line) for line in (body.splitlines() if endpoint in ("bulk", "msearch") else [body]) if line
        ]
        given = [*parse_qs(address.query), *(lines[0] if lines and endpoint not in ("bulk", "index") else ())]
        if unknown := [name for name in given if name.strip("_") not in _parameters(endpoint)]:
            return f"{endpoint} takes no {unknown}"
        if endpoint == "indices.delete" and "*" in address.path:
            return "deleting by wildcard is refused"
        return next(filter(None, (self._objection_to_body(endpoint, line) for line in lines)), None)

    def _objection_to_body(self, endpoint, body):
        pairs = list(_pairs(body))
        if endpoint in ("indices.create", "indices.put_mapping"):
            self._feature_fields |= {k for k, v in pairs if isinstance(v, dict) and v.get("type") == "rank_features"}
            if any(key.endswith(_STACK_SETTINGS) or key == "_source" for key, _ in pairs):
                return "serverless refuses shard, replica, result window and _source settings"
        elif endpoint in ("search", "msearch"):
            if '"_id"' in json.dumps(body.get("sort")):
                return "sorting on _id is refused"
            if sum(key in _LEAVES for key, _ in pairs) > _MAX_CLAUSES:
                return "too many clauses"
            if any(_is_expensive(key, value) for key, value in _pairs(body.get("query"))):
                return "search.allow_expensive_queries may be false"
        elif any(k in self._feature_fields and isinstance(v, dict) and "." in "".join(v) for k, v in pairs):
            return "rank_features fields do not support dots in feature names"
        elif any(not key.strip(". ") for key, _ in pairs):
            return "a field name cannot be empty or only dots"
        return None


def _is_expensive(kind, clause):
    bounds = (bound for _, bound in _pairs(clause) if kind == "range")
    return kind in _EXPENSIVE or any(isinstance(bound, str) for bound in bounds)


@cache
def _parameters(endpoint):
    method = Elasticsearch("http://127.0.0.1:9200")  # never asked anything
    for name in endpoint.split("."):
        method = getattr(method, name)
    return {name.strip("_") for name in inspect.signature(method).parameters}


def _pairs(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield key, inner
            yield from _pairs(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _pairs(inner)
