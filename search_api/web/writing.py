"""The API's routes that change views. Each is checked at once, and then becomes a job."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from msgspec import Struct, structs
from starlette.exceptions import HTTPException

from annotator.errors import PicdexError
from search_api.query import BadQuery, NotFound
from search_api.service import IndexerService, Progress
from search_api.web.audience import Audience
from search_api.web.bodies import Edit, Given, Merge, Move, NewAccess, NewView
from search_api.web.jobs import Job, Jobs, VisitorJob, Work
from search_api.web.limits import Rate
from search_api.web.openapi import answers, json_reply
from taxonomy.access import MAX_VISITOR_TITLE, private_access, refuse_taken, visitor_name
from taxonomy.given import lay_out
from taxonomy.history import undo
from taxonomy.io.lists import outline_paths
from taxonomy.recipe import Terms, fold, size_of
from taxonomy.revising import revise
from taxonomy.view import DEFAULT_VIEW, View

TOKEN = HTTPBearer(auto_error=False, scheme_name="token", description="From the link that `picdex serve` prints.")
_STARTS_JOB: dict[str, Any] = {"status_code": 202, "responses": answers(Job, 202), "dependencies": [Depends(TOKEN)]}
_MINUTE, _HOUR = 60, 3600
_LINES_SAMPLED = 200


class Preview(Struct):
    """The `terms` that were read, or the path of each of the `classes`. `has_levels`: the interests may be a tree."""

    terms: list[str] = []
    classes: list[list[str]] = []
    has_levels: bool = False


class Sender(Struct):
    is_owner: bool


class _Changes:
    """Starts jobs: the owner's freely, and everyone else's within the limits."""

    def __init__(self, audience: Audience, service: IndexerService, jobs: Jobs) -> None:
        self._audience, self._service, self._jobs = audience, service, jobs
        self._limits = limits = audience.options.limits
        self._builds = Rate("directories an hour, new or changed", limits.builds_an_hour, limits.crowd, _HOUR)
        self._edits = Rate("edits a minute", limits.edits_a_minute, limits.crowd, _MINUTE)

    def start(self, request: Request, view: str, work: Work, builds: bool = False) -> Job:
        if self._audience.is_owner(request):
            return self._jobs.submit(view, work)
        with (self._builds if builds else self._edits).turn(request.client.host if request.client else ""):
            return self._jobs.submit(view, work, self._limits.unfinished_jobs)

    def edit(self, request: Request, view: str, current: View, change: Callable[[View], View]) -> Job:
        builds = change(current).needs_fit  # what cannot work is refused now, rather than in the job
        return self.start(request, view, partial(self._service.edit_view, current.name, change), builds)

    def create(self, request: Request, new: NewView) -> Job:
        recipe = structs.replace(new.recipe(), private=new.private)
        refuse_taken(new.name, self._audience.for_editing(request, new.name).view_names())
        if new.name in self._jobs.unfinished_views():
            raise PicdexError(f"{new.name!r} is being made already: wait for it, or choose another name.")
        return self.start(request, new.name, partial(self._service.create_view, new.name, recipe))

    def create_for_visitor(self, request: Request, new: NewView) -> Job:
        """The link and key are chosen first, so that a visitor who leaves during the build still has them."""
        recipe = structs.replace(new.recipe(self._limits.size), private=True)
        if len(new.name) > MAX_VISITOR_TITLE:
            raise BadQuery("name", f"use up to {MAX_VISITOR_TITLE} characters")
        refuse_taken(new.name, self._audience.visitors.view_names())
        self._refuse_when_full()
        name, access = visitor_name(new.name), private_access()

        def work(progress: Progress) -> None:
            self._refuse_when_full()  # the jobs before this one may have filled it
            self._service.create_view(name, recipe, progress)
            self._service.edit_view(name, lambda view: structs.replace(view, access=access), progress)

        return VisitorJob(**structs.asdict(self.start(request, access.link, work, builds=True)), key=access.key)

    def _refuse_when_full(self) -> None:
        if self._audience.visitors_views() >= self._limits.views:
            raise PicdexError(
                f"This site has room for {self._limits.views:,} visitors' directories, and is full: "
                "delete one of yours, or ask the site's owner."
            )


def accepted(job: Job) -> Response:
    response = json_reply(job, 202)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return response


def change_routes(audience: Audience, service: IndexerService, jobs: Jobs) -> APIRouter:
    router = APIRouter(tags=["Changes"])
    changes = _Changes(audience, service, jobs)

    def editable(request: Request, view: str) -> View:
        return audience.for_editing(request, view).view(view)

    @router.post(
        "/api/views",
        **{**_STARTS_JOB, "responses": answers(VisitorJob, 202)} if audience.options.visitor_views else _STARTS_JOB,
    )
    def create_view(request: Request, new: NewView) -> Response:
        """Makes a directory from a person's terms or tree. With `serve --visitor-views`, it needs no token."""
        is_visitor = audience.options.visitor_views and not audience.is_owner(request)
        return accepted((changes.create_for_visitor if is_visitor else changes.create)(request, new))

    @router.patch("/api/views/{view:segment}", **_STARTS_JOB)
    def set_access(request: Request, view: str, access: NewAccess) -> Response:
        """Publishes a directory, or makes it private. A view's own key is not enough for this."""
        current = editable(request, view)
        if not audience.is_owner(request):
            raise HTTPException(403, "Only the collection's owner can change who sees a view.")
        return accepted(changes.edit(request, view, current, access.apply))

    @router.put("/api/views/{view:segment}/recipe", **_STARTS_JOB)
    def revise_view(request: Request, view: str, given: Given) -> Response:
        """Gives a directory other terms, or another tree. The classes that stay keep their ids and their edits."""
        current = editable(request, view)
        most = None if audience.is_owner(request) else max(audience.options.limits.size, size_of(current.recipe))
        return accepted(changes.edit(request, view, current, partial(revise, recipe=given.recipe(most))))

    @router.post("/api/views/{view:segment}/undo", **_STARTS_JOB)
    def undo_edit(request: Request, view: str) -> Response:
        """Undoes the last edit that has not been undone."""
        return accepted(changes.edit(request, view, editable(request, view), undo))

    @router.delete("/api/views/{view:segment}", **_STARTS_JOB)
    def delete_view(request: Request, view: str) -> Response:
        """Deletes a directory. Its images stay."""
        name = editable(request, view).name
        if name == DEFAULT_VIEW:
            raise PicdexError(f"The view {DEFAULT_VIEW!r} cannot be deleted.")
        return accepted(changes.start(request, view, lambda progress: service.delete_view(name)))

    @router.patch("/api/views/{view:segment}/categories/{id:segment}", **_STARTS_JOB)
    def edit_category(request: Request, view: str, id: str, edit: Edit) -> Response:
        """Renames, merges, moves, hides or shows a class. The change outlives refits."""
        current = editable(request, view)
        if id not in current.classes:
            raise NotFound(f"The view {view!r} has no class {id[:80]!r}.")
        # The view's own refusal would tell its name to the holder of its key.
        other = edit.into if isinstance(edit, Merge) else edit.parent or id if isinstance(edit, Move) else id
        if other not in current.classes and other not in current.merged:
            raise PicdexError(f"The view {view!r} has no class {other[:80]!r}.")
        return accepted(changes.edit(request, view, current, partial(edit.apply, id=id)))

    return router


def helping_routes(audience: Audience, jobs: Jobs) -> APIRouter:
    """What a page asks before and during a change. None of it changes anything."""
    router = APIRouter(tags=["Changes"])

    @router.post("/api/previews", responses=answers(Preview))
    def preview(given: Given) -> Response:
        """How pasted interests or a pasted tree would be read."""
        recipe = given.recipe()
        if isinstance(recipe, Terms):
            spelled = {fold(term): term for term in recipe.counts}
            terms = [spelled[key] for key in dict.fromkeys(map(fold, given.all_terms())) if key]
            lines = [line for line in given.interests.splitlines()[:_LINES_SAMPLED] if not line.endswith(":")]
            return json_reply(Preview(terms, has_levels=any(len(path) > 1 for path in outline_paths(lines))))
        view = View("", recipe)
        lay_out(view, recipe)
        return json_reply(Preview(classes=[[step.name for step in view.path(each.id)] for each in view.walk()]))

    @router.get("/api/token", responses=answers(Sender), dependencies=[Depends(TOKEN)])
    async def check_token(request: Request) -> Response:
        """Whether the request carries the server's token."""
        return json_reply(Sender(audience.is_owner(request)))

    @router.get("/api/jobs/{id:segment}", responses=answers(Job))
    async def job(id: str) -> Response:
        """How far a change has come. Once it is `done`, every route shows it."""
        if (found := jobs.get(id)) is None:
            raise NotFound("There is no such job. Jobs are forgotten when the server stops.")
        return json_reply(found)

    return router
