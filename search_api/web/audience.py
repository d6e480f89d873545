"""Who is asking: the owner, the holder of a private view's key, or a visitor."""

from starlette.exceptions import HTTPException
from starlette.requests import Request

from search_api.collection import Collection
from search_api.query import NotFound
from search_api.web.guard import NEEDS_TOKEN, ServeOptions, bearer_of
from taxonomy.access import PRIVATE_TITLE, is_link, visitor_title
from taxonomy.view import DEFAULT_VIEW


class Audience:
    """Routes read the collection only through this, so that none can show a visitor what is the owner's."""

    def __init__(self, collection: Collection, options: ServeOptions) -> None:
        self._owners, self.options = collection, options
        self.visitors = collection.for_visitors()

    def is_owner(self, request: Request) -> bool:
        return self.options.is_token(bearer_of(dict(request.scope["headers"])))

    def collection(self, request: Request) -> Collection:
        """The collection as the sender of this request may see it."""
        return self._owners if self.is_owner(request) else self.visitors

    def for_owner(self, request: Request) -> Collection:
        """Refuses anyone else."""
        if not self.is_owner(request):
            raise _needs_token()
        return self._owners

    def listed_views(self) -> list[str]:
        """Those that a page offers to everyone."""
        return sorted(self.visitors.view_names(), key=lambda name: (name != DEFAULT_VIEW, name.casefold()))

    def title_of(self, link: str) -> str:
        """Only a visitor's own title is shown under a link. The owner's names may tell whose queries they are."""
        return visitor_title(self.visitors.view(link).name) or PRIVATE_TITLE

    def visitors_views(self) -> int:
        """How many views visitors have made."""
        return sum(1 for name in self._owners.view_names() if visitor_title(name))

    def may_edit(self, request: Request, view: str) -> bool:
        if self.is_owner(request):
            return True
        try:
            return is_link(view) and self.visitors.access(view).admits(bearer_of(dict(request.scope["headers"])))
        except NotFound:
            return False

    def for_editing(self, request: Request, view: str) -> Collection:
        """The collection in which to look up a view that is to be edited. Refuses anyone who may not edit it."""
        if not self.may_edit(request, view):
            raise _needs_token()
        return self._owners


def _needs_token() -> HTTPException:
    return HTTPException(401, NEEDS_TOKEN, {"WWW-Authenticate": "Bearer"})
