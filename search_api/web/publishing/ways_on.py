"""What a page says when it cannot be shown, in a visitor's words, and where to go from there."""

from urllib.parse import urlencode

from msgspec import Struct
from starlette.requests import Request

from search_api.web.failures import Failure

_PAGING = ("page", "cursor", "skip")
_TOO_FAR = (
    "There is no such page of results",
    "Only the first pages have numbers. A filter or another word gives fewer.",
)


class Apology(Struct):
    heading: str
    detail: str
    link: str = ""
    link_text: str = ""


def apology(request: Request, status: int, failure: Failure) -> Apology:
    """The API's messages name commands and parameters, which are of no use to a visitor."""

    def without(*names: str) -> str:
        kept = [each for each in request.query_params.multi_items() if each[0] not in (*names, *_PAGING, "token")]
        path = "/" + request.scope["path"].lstrip("/")
        return f"{path}?{urlencode(kept)}" if kept else "/all" if path == "/" and "view" not in names else path

    name = failure.parameter
    if status >= 500:
        return Apology("Please try again in a moment", "The images cannot be shown just now.")
    if status == 404 and name == "category":
        detail = "It may have been removed when the directory was last rearranged."
        return Apology("This class is not in the directory", detail, without(name), "Look in all classes")
    if status == 404 and name == "view":
        detail = "This directory does not exist, was deleted, or has a new link. Ask whoever gave you this one."
        link = "" if "edit" in request.query_params else without(name, "category")
        return Apology("There is no such directory", detail, link, "Go on in the main directory")
    if status == 404:
        return Apology(
            "There is nothing here", "No page has this address." if failure.detail == "Not Found" else failure.detail
        )
    if name in _PAGING:
        return Apology(*_TOO_FAR, without(), "Go to the first page")
    if name == "q":
        return Apology("That cannot be searched for", f"Please change it: {failure.detail.removeprefix('q: ')}.")
    if name:
        detail = f"The part “{name}” of the address is not one that this site can use."
        return Apology("That did not work", detail, without(name), "Search without it")
    return Apology("That did not work", failure.detail)
