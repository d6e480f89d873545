"""The web page's routes. Every state has an address, and nothing here changes anything."""

from functools import lru_cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from msgspec import Struct, structs

from search_api.collection import Collection
from search_api.query import UNFILED, NotFound, Query
from search_api.replies import ClassCount, SearchReply
from search_api.search.filtering.facets import MAX_FACET_VALUES
from search_api.search.parsing import parse
from search_api.service import IndexerService
from search_api.web.addresses import QUERY_DEFAULTS, read_query
from search_api.web.audience import Audience
from search_api.web.bodies import given_text
from search_api.web.correcting.pages import class_paths
from search_api.web.drawing import draw_cut
from search_api.web.publishing.describing import describe
from search_api.web.publishing.filters import filter_chips, filters_in_force, without_mistyped
from search_api.web.reading import explain
from search_api.web.rendering import Renderer
from taxonomy.access import MAX_VISITOR_TITLE, is_link
from taxonomy.view import DEFAULT_VIEW, MAX_VIEW_NAME

PAGE_SIZE = 60
FEW_RESULTS = 30  # below this, a wide search is offered
RELATED_IMAGES = 12
FACET_VALUES = 20


def page_routes(audience: Audience, service: IndexerService | None, renderer: Renderer) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def page(template: str, query: Query, **context: object) -> Response:
        sees = audience.visitors.pictures_seen() > 0
        return renderer.page(template, query=query, views=audience.listed_views(), sees=sees, **context)

    def classes_for(request: Request, view: str) -> dict[str, str] | None:
        """The classes that the owner's controls offer. None for a visitor, who gets no controls."""
        return class_paths(audience.collection(request), view) if audience.is_owner(request) else None

    def query_of(request: Request) -> Query:
        return read_query(request.query_params, PAGE_SIZE)

    @lru_cache(maxsize=32)
    def directory(collection: Collection, view: str, revision: str) -> bytes:
        query, top = Query(view=view, page_size=PAGE_SIZE), collection.category(view, covers=3)
        has_classes = any(child.count for child in top.children)
        return bytes(page("home", query, top=top, images=[] if has_classes else collection.search(query).results).body)

    @router.get("/")
    def home(request: Request) -> Response:
        collection, query = audience.collection(request), query_of(request)
        if query != Query(view=query.view, page_size=PAGE_SIZE):
            return results(request)
        return HTMLResponse(directory(collection, query.view, collection.revision(query.view)))

    @router.get("/all")
    def results(request: Request) -> Response:
        collection, (query, mistyped) = audience.collection(request), without_mistyped(query_of(request))
        useful, all_of = collection.filters(), request.query_params.get("all_of", "")
        values = (MAX_FACET_VALUES if all_of else FACET_VALUES) if useful.fields else 0
        reply = collection.search(structs.replace(query, facets=values), varied=True)
        filters = filters_in_force(query)
        return page(
            "results",
            query,
            reply=reply,
            offers_wide=bool(parse(query.q).words) and not query.wide and reply.result_count < FEW_RESULTS,
            levels=open_levels(collection, query, reply),
            filters=filters,
            chips=filter_chips(query),
            mistyped=mistyped,
            useful=useful,
            all_of=all_of,
            classes=classes_for(request, query.view),
            unset={name: QUERY_DEFAULTS[name] for name in filters},
            page_numbers=page_numbers(reply.page, reply.page_count),
        )

    @router.get("/images/{id:segments}/cut")
    def cut(request: Request, id: str, view: str = DEFAULT_VIEW) -> Response:
        """The detail page loads this later, because the first explanation has to load the model."""
        collection = audience.collection(request)
        explanation = explain(collection, service, id, view)
        image = collection.image(id, view)
        return page("cut", Query(view=view), image=image, explanation=explanation, drawing=draw_cut(explanation))

    @router.get("/images/{id:segments}/large")
    def large(request: Request, id: str, view: str = DEFAULT_VIEW) -> Response:
        return page("large", Query(view=view), image=audience.collection(request).image(id, view))

    @router.get("/images/{id:segments}")
    def detail(request: Request, id: str, view: str = DEFAULT_VIEW) -> Response:
        collection = audience.collection(request)
        image, related = collection.image(id, view), collection.related(id, view, RELATED_IMAGES)
        return page(
            "detail",
            Query(view=view),
            image=image,
            description=describe(image),
            tags=collection.standing_tags(id),
            related=related,
            explains=service is not None,
            narrowing=collection.filters().fields,
            corrected=collection.corrections(id)[0] if audience.is_owner(request) else None,
            classes=classes_for(request, view),
        )

    @router.get("/my")
    def my_directory(request: Request, edit: str = "") -> Response:
        """A browser opens this as a visitor, and the page's script then asks again with the token or key."""
        if not renderer.writable:
            raise NotFound("This server is read-only, so directories cannot be made or edited here.")
        options, is_owner = audience.options, audience.is_owner(request)
        if not edit:
            return page(
                "new_view",
                Query(),
                summaries=audience.collection(request).views(),
                is_owner=is_owner,
                limits=options.limits if options.visitor_views and not is_owner else None,
                longest_name=MAX_VISITOR_TITLE if options.visitor_views and not is_owner else MAX_VIEW_NAME,
            )
        if is_link(edit):
            audience.visitors.access(
                edit
            )  # an old link is told at once; a private view's name must look like any other
        if not audience.may_edit(request, edit):
            return page("locked_view", Query())
        collection = audience.for_editing(request, edit)
        shown, unseen = {}, [collection.tree(edit)]
        while unseen:
            tree = unseen.pop()
            shown[tree.id] = tree
            unseen += tree.children
        view, access = collection.view(edit), collection.access(edit)
        context = {"view": view, "shown": shown, "access": access, "is_owner": is_owner, "given": given_text(view)}
        return page("edit_view", Query(view=access.link or edit), **context)

    if logo := audience.options.site.logo:
        router.get("/logo")(lambda: Response(logo.content, media_type=logo.media_type))

    @router.get("/docs")
    def api_docs() -> Response:
        return renderer.page("docs")

    return router


class Level(Struct):
    """One step of the way down to the class shown, with all its children that match the search."""

    step: ClassCount
    children: list[ClassCount]


def open_levels(collection: Collection, query: Query, reply: SearchReply) -> list[Level]:
    """From the top, which has an empty id, down to the class of the query."""
    steps = [("", "All images")]
    if query.category == UNFILED:
        steps.append((UNFILED, "Unfiled"))
    elif query.category:
        steps += [(step.id, step.name) for step in collection.view(query.view).path(query.category)]
    wider = [
        structs.replace(query, category=id, page=1, page_size=1, cursor="", sort=None, facets=0) for id, _ in steps[:-1]
    ]
    replies = [*map(collection.search, wider), reply]

    levels: list[Level] = []
    for (id, name), found in zip(steps, replies, strict=True):
        step = ClassCount(id, name, found.result_count)
        if levels and all(child.id != id for child in levels[-1].children):
            levels[-1].children.append(step)  # it has no match, but the way to it must show
        unfiled = [ClassCount(UNFILED, "Unfiled", found.unfiled_count)] if found.unfiled_count else []
        levels.append(Level(step, [*found.categories, *unfiled]))
    return levels


def page_numbers(page: int, page_count: int) -> list[int | None]:
    """The first, the last and those near the present one, with None for each gap."""
    numbers: list[int | None] = []
    last = 0
    for number in sorted({1, page - 1, page, page + 1, page_count}):
        if 1 <= number <= page_count:
            numbers += [number] if number == last + 1 else [None, number]
            last = number
    return numbers
