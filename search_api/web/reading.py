"""The API's routes that change nothing."""

from typing import Annotated, Any

import xxhash
from fastapi import APIRouter, Path, Query, Request, Response
from msgspec import Struct

from annotator.explanation import Explanation
from search_api.collection import Collection
from search_api.query import FILTERS, MAX_QUERY_CHARACTERS, NotFound
from search_api.replies import Category, ClassTree, Completions, Filters, Image, SearchReply, ViewSummary
from search_api.service import IndexerService
from search_api.web.addresses import check_names, read_query
from search_api.web.audience import Audience
from search_api.web.openapi import answers, failures, json_reply, search_parameters
from taxonomy.view import DEFAULT_VIEW

_ID_DESCRIPTION = (
    "Type it here as it is. A program must percent-encode it, and write the ids `.` and `..` as `$.` and `$..`."
)
ImageId = Annotated[str, Path(description=_ID_DESCRIPTION)]

_WEBP: dict[str, Any] = {"description": "A WebP picture", "content": {"image/webp": {}}}


class Health(Struct):
    status: str


def image_routes(audience: Audience, service: IndexerService | None) -> APIRouter:
    router = APIRouter(prefix="/api/images", tags=["Images"])

    @router.get("", responses=answers(SearchReply), openapi_extra={"parameters": search_parameters()})
    def search(request: Request) -> Response:
        """Searches by keyword, lists a class, or does both. Counts are exact, and literal matches come first."""
        check_names(request.query_params)
        return json_reply(audience.collection(request).search(read_query(request.query_params)))

    @router.get("/{id:segments}/thumbnail", response_class=Response, responses={200: _WEBP, 304: {}, **failures()})
    def thumbnail(id: ImageId, request: Request) -> Response:
        """Exists where the picture's bytes were at hand when it was indexed: see `has_thumbnail`."""
        return _webp_reply(request, audience.collection(request).thumbnail(id))

    @router.get("/{id:segments}/picture", response_class=Response, responses={200: _WEBP, 304: {}, **failures()})
    def picture(id: ImageId, request: Request) -> Response:
        """Up to 2,000 pixels a side, while a local picture's file is as it was indexed. Otherwise the thumbnail."""
        small = audience.collection(request).thumbnail(id)
        large = service.enlarged(id) if service and not audience.options.thumbnails_only else b""
        return _webp_reply(request, large or small)

    @router.get("/{id:segments}/related", responses=answers(list[Image]))
    def related_images(
        request: Request, id: ImageId, view: str = DEFAULT_VIEW, limit: Annotated[int, Query(ge=1, le=100)] = 12
    ) -> Response:
        """The images most like this one, by words and, where pictures were seen, by looks."""
        return json_reply(audience.collection(request).related(id, view, limit))

    @router.get("/{id:segments}/explanation", responses=answers(Explanation))
    def explanation(request: Request, id: ImageId, view: str = DEFAULT_VIEW) -> Response:
        """Every candidate word, where it came from, and which side of the cut it fell on."""
        return json_reply(explain(audience.collection(request), service, id, view))

    @router.get("/{id:segments}", responses=answers(Image))
    def image(request: Request, id: ImageId, view: str = DEFAULT_VIEW) -> Response:
        """One image, with its classes in a view."""
        return json_reply(audience.collection(request).image(id, view))

    return router


def directory_routes(audience: Audience) -> APIRouter:
    router = APIRouter(tags=["Directories"])

    @router.get("/api/views", responses=answers(list[ViewSummary]))
    def views(request: Request) -> Response:
        """Every public directory over this collection; with the token, the private ones too."""
        return json_reply(audience.collection(request).views())

    @router.get("/api/views/{view:segment}", responses=answers(ClassTree))
    def tree(request: Request, view: str) -> Response:
        """A view's whole tree, with counts."""
        return json_reply(audience.collection(request).tree(view))

    @router.get("/api/views/{view:segment}/categories", responses=answers(Category))
    def top_categories(request: Request, view: str) -> Response:
        """The top of a view: its classes with their covers and subclasses."""
        return json_reply(audience.collection(request).category(view))

    @router.get("/api/views/{view:segment}/categories/{id:segment}", responses=answers(Category))
    def category(request: Request, view: str, id: str) -> Response:
        """A class with its breadcrumb and children."""
        return json_reply(audience.collection(request).category(view, id))

    @router.get("/api/filters", responses=answers(Filters))
    def filters(request: Request) -> Response:
        """Which filters would narrow this collection."""
        return json_reply(audience.collection(request).filters())

    scope = search_parameters("category", *FILTERS)

    @router.get("/api/completions", responses=answers(Completions), openapi_extra={"parameters": scope})
    def completions(
        request: Request,
        q: Annotated[str, Query(max_length=MAX_QUERY_CHARACTERS, description="What has been typed so far.")],
        view: str = DEFAULT_VIEW,
        limit: Annotated[int, Query(ge=1, le=50)] = 8,
    ) -> Response:
        """The searches and classes that begin with `q`, and have results within the class and filters."""
        return json_reply(audience.collection(request).complete(read_query(request.query_params), view, limit))

    return router


def health_routes(collection: Collection) -> APIRouter:
    router = APIRouter(tags=["Server"])

    @router.get("/healthz", responses=answers(Health))
    def health() -> Response:
        """Succeeds when the store answers."""
        collection.manifest()
        return json_reply(Health("ok"))

    return router


def explain(collection: Collection, service: IndexerService | None, id: str, view: str) -> Explanation:
    collection.image(id, view)  # an unknown image or view is a 404, before any model is loaded
    if service is None:
        raise NotFound("This server was started without the annotator, so it has no explanations.")
    return service.explain(id, view)


def _webp_reply(request: Request, picture: bytes) -> Response:
    headers = {"ETag": f'"{xxhash.xxh3_64_hexdigest(picture)}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(picture, media_type="image/webp", headers=headers)
