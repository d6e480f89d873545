"""The route that gives `enrich`'s field for documents that are about to be indexed."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field

from search_api.service import IndexerService
from search_api.web.openapi import answers, json_reply
from search_api.web.writing import TOKEN

MAX_DOCUMENTS = 1000


class NewDocument(BaseModel):
    """As in a bulk action or a search hit, whose other keys are ignored."""

    id: Annotated[str, Field(max_length=512)] | int | None = Field(None, alias="_id")
    source: dict[str, Any] = Field(alias="_source", examples=[{"title": "A heron in the reeds"}])


class NewDocuments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    documents: list[NewDocument] = Field(max_length=MAX_DOCUMENTS)
    index: str = Field("", max_length=1000, description="Needed only if the store has read several.", examples=[""])


class FieldValues(Struct):
    """A value of the field `picdex` for each document, or null for one that is blocked or cannot be read."""

    values: list[dict[str, Any] | None]


def annotating_routes(service: IndexerService) -> APIRouter:
    router = APIRouter(tags=["Enriching"])

    @router.post("/api/annotate", responses=answers(FieldValues), dependencies=[Depends(TOKEN)])
    def annotate(new: NewDocuments) -> Response:
        """What `picdex enrich` would write into these documents. Nothing is stored."""
        documents = [{"_id": each.id, "_source": each.source} for each in new.documents]
        return json_reply(FieldValues(service.field_values(documents, new.index)))

    return router
