"""The owner's pages. A browser opens each as a visitor, and its script then asks again with the token."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from search_api import query as searches
from search_api.collection import Collection
from search_api.web.audience import Audience
from search_api.web.rendering import Renderer
from taxonomy.view import DEFAULT_VIEW

REVIEWED_A_PAGE = 24
LISTED_A_PAGE = 100


def class_paths(collection: Collection, view: str) -> dict[str, str]:
    """What the owner may choose from, by id."""
    tree = collection.view(view)
    return {each.id: " > ".join(step.name for step in tree.path(each.id)) for each in tree.walk()}


def review_routes(audience: Audience, renderer: Renderer) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/review")
    def review(
        request: Request,
        view: str = DEFAULT_VIEW,
        show: Literal["unsure", "unfiled", "corrected"] = "unsure",
        skip: Annotated[int, Query(ge=0)] = 0,
    ) -> Response:
        collection, is_owner = audience.collection(request), audience.is_owner(request)
        context: dict[str, object] = {"show": show, "skip": skip, "classes": class_paths(collection, view)}
        if is_owner and show == "corrected":
            images = collection.corrections()
            context |= {"count": len(images), "listed": images[skip : skip + LISTED_A_PAGE]}
        elif is_owner:
            waiting = collection.review(view, show == "unfiled", skip, REVIEWED_A_PAGE)
            context |= {"count": waiting.count, "listed": waiting.doubts}
        query, views = searches.Query(view=view), audience.listed_views()
        return renderer.page("correcting/review", query=query, views=views, is_owner=is_owner, **context)

    return router
