"""Puts the API and the web page together."""

from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles

from search_api.collection import Collection
from search_api.service import IndexerService
from search_api.web.addresses import RawPaths, register_convertors
from search_api.web.annotating import annotating_routes
from search_api.web.audience import Audience
from search_api.web.by_picture.routes import upload_routes
from search_api.web.correcting.pages import review_routes
from search_api.web.correcting.routes import correction_routes
from search_api.web.failures import Failure, handle_failures, public_message
from search_api.web.guard import Guard, ServeOptions
from search_api.web.jobs import Jobs
from search_api.web.openapi import DescribedAPI, json_reply
from search_api.web.pages import page_routes
from search_api.web.publishing.ways_on import apology
from search_api.web.reading import directory_routes, health_routes, image_routes
from search_api.web.rendering import Renderer
from search_api.web.writing import change_routes, helping_routes


def create_app(
    collection: Collection, service: IndexerService | None = None, options: ServeOptions | None = None
) -> FastAPI:
    """The ASGI app for a collection. Explanations need a service; changes need a service and a token."""
    options = options or ServeOptions()
    register_convertors()
    app = DescribedAPI(
        title="picdex",
        version=version("picdex"),
        summary="Keyword search and browsable directories for images",
        docs_url=None,  # FastAPI's own pages come from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    writable = service is not None and bool(options.token)
    takes_uploads = service is not None and options.uploads
    audience = Audience(collection, options)
    renderer = Renderer(writable, takes_uploads, options, audience.title_of)

    app.include_router(image_routes(audience, service))
    app.include_router(page_routes(audience, service, renderer))
    app.include_router(directory_routes(audience))
    if service is not None and takes_uploads:
        app.include_router(upload_routes(audience, service, renderer))
    if service is not None and writable:
        jobs = Jobs(partial(public_message, store=collection.store))
        app.include_router(change_routes(audience, service, jobs))
        app.include_router(helping_routes(audience, jobs))
        app.include_router(annotating_routes(service))
        app.include_router(correction_routes(audience, service, jobs))
        app.include_router(review_routes(audience, renderer))
    app.include_router(health_routes(collection))
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(packages=[("search_api.web", "static")]))

    def present_failure(request: Request, status: int, failure: Failure) -> Response:
        if request.scope["path"].startswith(("/api/", "/healthz")):
            return json_reply(failure, status)
        return renderer.page("failure", status, apology=apology(request, status, failure))

    handle_failures(app, collection.store, present_failure)
    _add_middleware(app, options)
    return app


def _add_middleware(app: FastAPI, options: ServeOptions) -> None:
    """Innermost first."""
    app.add_middleware(RawPaths)
    if not options.local:
        app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(Guard, options=options)
    if options.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=options.origins,
            allow_methods=["*"],
            allow_headers=["Authorization"],
            expose_headers=["Location"],
        )
