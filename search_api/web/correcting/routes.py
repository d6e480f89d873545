"""The API's routes that make, list and undo corrections."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec import Struct, structs
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import QueryParams

from search_api.collection import Collection
from search_api.corrections.change import MAX_PARTS, Change
from search_api.corrections.listing import CorrectedImage
from search_api.corrections.review import Review
from search_api.query import MAX_DEPTH, BadQuery
from search_api.schema.ids import public_id
from search_api.service import IndexerService
from search_api.web.addresses import MAX_PAGE_SIZE, check_names, read_query
from search_api.web.audience import Audience
from search_api.web.bodies import Text
from search_api.web.guard import MAX_ADDRESS_BYTES
from search_api.web.jobs import Job, Jobs
from search_api.web.openapi import answers, json_reply
from search_api.web.writing import TOKEN, accepted
from taxonomy.view import DEFAULT_VIEW

MAX_IMAGES = MAX_DEPTH  # of one request

_Parts = Annotated[list[Text], Field(max_length=MAX_PARTS)]
_Skip = Annotated[int, Query(ge=0)]
_Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)]


class Correction(BaseModel):
    """Name the images by `ids` or by `search`. A class is its id, or its path as `A > B`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"ids": ["7"], "add": ["otter"]}]})

    ids: list[Text] = Field([], max_length=MAX_IMAGES)
    search: str | None = Field(
        None, max_length=MAX_ADDRESS_BYTES, description="The parameters of `/api/images`, as `q=otter&exact=true`."
    )
    add: _Parts = []
    remove: _Parts = []
    file_in: _Parts = []
    not_in: _Parts = []
    view: Text = DEFAULT_VIEW
    undo: bool = Field(False, description="Take back the corrections named, or if none is, all of these images'.")

    def change(self) -> Change:
        add, remove, file_in, not_in = map(tuple, (self.add, self.remove, self.file_in, self.not_in))
        return Change(add=add, remove=remove, file_in=file_in, not_in=not_in, view=self.view, undo=self.undo)

    def images(self, collection: Collection) -> list[str]:
        if bool(self.ids) == (self.search is not None):
            raise BadQuery("ids", "give either ids or a search")
        if self.search is None:
            return collection.own_ids(self.ids)
        check_names(parameters := QueryParams(self.search.removeprefix("?")))
        query = structs.replace(read_query(parameters), page=1, page_size=1, cursor="", facets=0)
        if collection.search(query).result_count > MAX_IMAGES:
            raise BadQuery("search", f"it has over {MAX_IMAGES:,} results: narrow it, or use `picdex correct --search`")
        return collection.matching_ids(query)


class CorrectionJob(Job, frozen=True):
    """Only this first reply has the `ids`, by which the correction of a search can be undone."""

    ids: tuple[str, ...] = ()


class CorrectedImages(Struct):
    count: int
    images: list[CorrectedImage]


def correction_routes(audience: Audience, service: IndexerService, jobs: Jobs) -> APIRouter:
    router = APIRouter(tags=["Corrections"], dependencies=[Depends(TOKEN)])

    @router.post("/api/corrections", status_code=202, responses=answers(CorrectionJob, 202))
    def correct(request: Request, correction: Correction) -> Response:
        """Adds or removes keywords, and puts images into classes or takes them out; or undoes that."""
        collection = audience.for_owner(request)
        change, ids = collection.checked(correction.change()), correction.images(collection)
        job = jobs.submit("", partial(service.correct, dict.fromkeys(ids, change)))
        return accepted(CorrectionJob(**structs.asdict(job), ids=tuple(map(public_id, ids))))

    @router.get("/api/corrections", responses=answers(CorrectedImages))
    def corrections(request: Request, id: str | None = None, skip: _Skip = 0, limit: _Limit = 50) -> Response:
        """What people have corrected, the latest first; with `id`, of that image."""
        images = [image for image in audience.for_owner(request).corrections(id) if image.at]
        return json_reply(CorrectedImages(len(images), images[skip : skip + limit]))

    @router.get("/api/review", responses=answers(Review))
    def review(
        request: Request, view: str = DEFAULT_VIEW, unfiled: bool = False, skip: _Skip = 0, limit: _Limit = 24
    ) -> Response:
        """The filings that no person has confirmed, the least sure first; or else the `unfiled` images."""
        return json_reply(audience.for_owner(request).review(view, unfiled, skip, limit))

    return router
