"""The API's route and the page that search by a picture. They change nothing, so a read-only server has them too."""

from base64 import b64encode
from typing import Annotated

import fastapi
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from search_api.query import UPLOAD_FORMATS, BadQuery, Query
from search_api.replies import Image
from search_api.service import IndexerService
from search_api.web.audience import Audience
from search_api.web.by_picture.receiving import Uploads, file_in_form
from search_api.web.failures import classify
from search_api.web.guard import UPLOAD_PAGE, UPLOAD_ROUTE
from search_api.web.limits import TooSoon
from search_api.web.openapi import answers, json_reply
from search_api.web.rendering import Renderer
from taxonomy.view import DEFAULT_VIEW

SHOWN_IMAGES = 36
_BODY = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


def upload_routes(audience: Audience, service: IndexerService, renderer: Renderer) -> APIRouter:
    router, uploads = APIRouter(tags=["Images"]), Uploads(audience, service)

    @router.post(UPLOAD_ROUTE, responses=answers(list[Image]), openapi_extra={"requestBody": _BODY})
    async def search_by_picture(
        request: Request, view: str = DEFAULT_VIEW, limit: Annotated[int, fastapi.Query(ge=1, le=100)] = 12
    ) -> Response:
        """The images that look like the picture whose bytes are the body. Needs no token, and nothing is kept."""
        return json_reply((await uploads.search(request, view, limit))[1])

    def page(view: str, status: int = 200, **outcome: object) -> Response:
        context = {"preview": "", "images": [], "problem": "", "formats": UPLOAD_FORMATS} | outcome
        return renderer.page(
            "by_picture", status, query=Query(view=view), views=audience.listed_views(), sees=True, **context
        )

    @router.get(UPLOAD_PAGE, include_in_schema=False)
    def form(request: Request, view: str = DEFAULT_VIEW) -> Response:
        uploads.check(request, view)
        return page(view)

    @router.post(UPLOAD_PAGE, include_in_schema=False)
    async def results(request: Request, view: str = DEFAULT_VIEW) -> Response:
        try:
            thumbnail, images = await uploads.search(request, view, SHOWN_IMAGES, file_in_form)
        except (BadQuery, TooSoon, HTTPException) as error:
            status, failure, _ = classify(error, audience.visitors.store)
            problem = failure.detail.removeprefix("picture: ").removesuffix(".")
            return await run_in_threadpool(page, view, status, problem=problem)
        preview = f"data:image/webp;base64,{b64encode(thumbnail).decode()}"
        return await run_in_threadpool(page, view, preview=preview, images=images)

    return router
