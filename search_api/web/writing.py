"""The API's routes that change views. Each needs the token or the view's own key, and becomes a job."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Request, Response
from fastapi.security import HTTPBearer
from msgspec import structs
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.exceptions import HTTPException

from annotator.errors import PicdexError
from search_api.query import BadQuery, NotFound
from search_api.service import IndexerService
from search_api.web.audience import Audience
from search_api.web.jobs import Job, Jobs, Work
from search_api.web.openapi import answers, json_reply
from taxonomy import edits
from taxonomy.io.files import read_tree
from taxonomy.recipe import Recipe, Terms, Tree, checked, terms_recipe
from taxonomy.view import DEFAULT_VIEW, View, check_view_name

# A length makes pydantic refuse lone surrogates, which JSON can spell and UTF-8 cannot.
_Text = Annotated[str, Field(max_length=4000)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewView(_Body):
    """Give either `terms` or `tree`."""

    name: Annotated[str, Field(min_length=1, max_length=100, examples=["garden"])]
    terms: list[_Text] = Field([], description="Interests or searches.", examples=[["roses", "bees", "watering can"]])
    tree: list[_Text] = Field([], description="One class an item, as `Sports > Tennis`.", examples=[[]])
    private: bool = Field(False, description="Whether it opens only by its own link, which `GET /api/views` gives.")

    @field_validator("name")
    @classmethod
    def _is_allowed(cls, name: str) -> str:
        try:
            check_view_name(name)
        except PicdexError as error:
            raise BadQuery("name", str(error)) from error
        return name

    def recipe(self) -> Recipe:
        if bool(self.terms) == bool(self.tree):
            raise BadQuery("terms", "give either terms or a tree")
        try:
            recipe: Terms | Tree = (
                checked(terms_recipe(self.terms)) if self.terms else read_tree("\n".join(self.tree).encode())
            )
        except PicdexError as error:
            raise BadQuery("terms" if self.terms else "tree", str(error)) from error
        return structs.replace(recipe, private=self.private)


class NewAccess(_Body):
    private: bool
    new_link: bool = Field(False, description="Whether a private view's old link and key stop working.")

    def apply(self, view: View) -> View:
        return edits.make_private(view, self.new_link) if self.private else edits.publish(view)


class Rename(_Body):
    action: Literal["rename"]
    name: _Text

    def apply(self, view: View, id: str) -> View:
        return edits.rename(view, id, self.name)


class Merge(_Body):
    action: Literal["merge"]
    into: _Text = Field(description="The id of the class that takes this one in.")

    def apply(self, view: View, id: str) -> View:
        return edits.merge(view, id, self.into)


class Move(_Body):
    action: Literal["move"]
    parent: _Text = Field("", description="A class id; empty for the top level.")

    def apply(self, view: View, id: str) -> View:
        return edits.move(view, id, self.parent or None)


class Hide(_Body):
    action: Literal["hide", "show"]

    def apply(self, view: View, id: str) -> View:
        return edits.hide(view, id, self.action == "hide")


Edit = Annotated[Rename | Merge | Move | Hide, Body(discriminator="action")]


def change_routes(audience: Audience, service: IndexerService, jobs: Jobs) -> APIRouter:
    router = APIRouter(tags=["Changes"])
    token = HTTPBearer(auto_error=False, scheme_name="token", description="From the link that `picdex serve` prints.")
    starts_job: dict[str, Any] = {"status_code": 202, "responses": answers(Job, 202), "dependencies": [Depends(token)]}

    def start(view: str, work: Work) -> Response:
        job = jobs.submit(view, work)
        response = json_reply(job, 202)
        response.headers["Location"] = f"/api/jobs/{job.id}"
        return response

    @router.post("/api/views", **starts_job)
    def create_view(request: Request, new: NewView) -> Response:
        """Makes a directory from a person's terms or tree, and files every image in it."""
        recipe = new.recipe()
        if new.name in audience.for_editing(request, new.name).view_names():
            raise PicdexError(f"There is a view {new.name!r} already: choose another name, or delete that one.")
        return start(new.name, partial(service.create_view, new.name, recipe))

    @router.patch("/api/views/{view:segment}", **starts_job)
    def set_access(request: Request, view: str, access: NewAccess) -> Response:
        """Publishes a directory, or makes it private. A view's own key is not enough for this."""
        current = audience.for_editing(request, view).view(view)
        if not audience.is_owner(request):
            raise HTTPException(403, "Only the collection's owner can change who sees a view.")
        access.apply(current)
        return start(view, partial(service.edit_view, current.name, access.apply))

    @router.delete("/api/views/{view:segment}", **starts_job)
    def delete_view(request: Request, view: str) -> Response:
        """Deletes a directory. Its images stay."""
        name = audience.for_editing(request, view).view(view).name
        if name == DEFAULT_VIEW:
            raise PicdexError(f"The view {DEFAULT_VIEW!r} cannot be deleted.")
        return start(view, lambda progress: service.delete_view(name))

    @router.patch("/api/views/{view:segment}/categories/{id:segment}", **starts_job)
    def edit_category(request: Request, view: str, id: str, edit: Edit) -> Response:
        """Renames, merges, moves, hides or shows a class. The change outlives refits."""
        current = audience.for_editing(request, view).view(view)
        if id not in current.classes:
            raise NotFound(f"The view {view!r} has no class {id[:80]!r}.")
        change: Callable[[View], View] = partial(edit.apply, id=id)
        change(current)  # what cannot work is refused now, rather than in the job
        return start(view, partial(service.edit_view, current.name, change))

    @router.get("/api/jobs/{id:segment}", responses=answers(Job))
    async def job(id: str) -> Response:
        """How far a change has come. Once it is `done`, every route shows it."""
        if (found := jobs.get(id)) is None:
            raise NotFound("There is no such job. Jobs are forgotten when the server stops.")
        return json_reply(found)

    return router
