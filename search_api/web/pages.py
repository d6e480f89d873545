"""The web page's routes. Every state has an address, and nothing here changes anything."""

from functools import lru_cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from search_api.collection import Collection
from search_api.query import NotFound, Query
from search_api.service import IndexerService
from search_api.web.addresses import QUERY_DEFAULTS, read_query
from search_api.web.drawing import draw_cut
from search_api.web.reading import explain
from search_api.web.rendering import Renderer
from search_api.web.results import filters_in_force, open_levels, page_numbers
from taxonomy.view import DEFAULT_VIEW

PAGE_SIZE = 60
RELATED_IMAGES = 12


def page_routes(collection: Collection, service: IndexerService | None, renderer: Renderer) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def page(template: str, query: Query, **context: object) -> Response:
        views = sorted(collection.manifest().views, key=lambda name: (name != DEFAULT_VIEW, name.casefold()))
        return renderer.page(template, query=query, views=views, **context)

    def query_of(request: Request) -> Query:
        return read_query({**request.query_params, "page_size": ""}, PAGE_SIZE)

    @lru_cache(maxsize=32)
    def directory(view: str, revision: str) -> bytes:
        query, top = Query(view=view, page_size=PAGE_SIZE), collection.category(view, covers=3)
        has_classes = any(child.count for child in top.children)
        return bytes(page("home", query, top=top, images=[] if has_classes else collection.search(query).results).body)

    @router.get("/")
    def home(request: Request) -> Response:
        query = query_of(request)
        if query != Query(view=query.view, page_size=PAGE_SIZE):
            return results(request)
        return HTMLResponse(directory(query.view, collection.manifest().revision))

    @router.get("/all")
    def results(request: Request) -> Response:
        query = query_of(request)
        reply = collection.search(query)
        filters = filters_in_force(query)
        return page(
            "results",
            query,
            reply=reply,
            levels=open_levels(collection, query, reply),
            filters=filters,
            useful=collection.filters(),
            unset={name: QUERY_DEFAULTS[name] for name in filters},
            page_numbers=page_numbers(reply.page, reply.page_count),
        )

    @router.get("/images/{id:segments}/cut")
    def cut(id: str, view: str = DEFAULT_VIEW) -> Response:
        """The detail page loads this later, because the first explanation has to load the model."""
        explanation = explain(collection, service, id, view)
        image = collection.image(id, view)
        return page("cut", Query(view=view), image=image, explanation=explanation, drawing=draw_cut(explanation))

    @router.get("/images/{id:segments}")
    def detail(id: str, view: str = DEFAULT_VIEW) -> Response:
        image, related = collection.image(id, view), collection.related(id, view, RELATED_IMAGES)
        return page("detail", Query(view=view), image=image, related=related, explains=service is not None)

    @router.get("/my")
    def my_directory(edit: str = "") -> Response:
        if not renderer.writable:
            raise NotFound("This server is read-only, so directories cannot be made or edited here.")
        if not edit:
            return page("new_view", Query(), summaries=collection.views())
        counts, unseen = {}, [collection.tree(edit)]
        while unseen:
            tree = unseen.pop()
            counts[tree.id] = tree.count
            unseen += tree.children
        return page("edit_view", Query(view=edit), view=collection.view(edit), counts=counts)

    @router.get("/docs")
    def api_docs() -> Response:
        return renderer.page("docs")

    return router
