"""The commands that read a collection: `search`, `browse` and `explain`."""

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, print_json, print_table, say, show

if TYPE_CHECKING:
    from search_api.replies import SearchReply

Limit = Annotated[int, Option(min=1, max=10_000, metavar="N", help="How many images to list.")]
_PARTS = {"quotes": "the quotes", "all": "quotes, exclusions and options"} | {
    name: f"--{name}" for name in ("category", "exact", "site", "filter")
}


def search(
    query: Annotated[list[str] | None, Argument(metavar="[QUERY]", help='Words, "a phrase", -word.')] = None,
    store: o.StoreAddress = o.DEFAULT_STORE,
    queries: Annotated[Path | None, Option(metavar="FILE", help="Run each line of this file as a query.")] = None,
    limit: Limit = 20,
    exact: Annotated[bool, Option("--exact", help="Match the query's own words, and no related ones.")] = False,
    wide: Annotated[bool, Option("--wide", help="Then list everything else that may fit, best first.")] = False,
    view: o.ViewName = "default",
    category: Annotated[str, Option(metavar="ID", help="Search within this class.")] = "",
    site: Annotated[str, Option(metavar="HOST", help="Only this site, with its subdomains.")] = "",
    filters: o.Filters = None,
    facets: Annotated[
        int, Option(min=0, metavar="N", help="Count so many of each field's commonest values in the results.")
    ] = 0,
    sort: Annotated[Literal["newest", "oldest"] | None, Option(help="By date, and not by the best match.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Find images by keyword."""
    from msgspec import structs

    from search_api.query import Query

    if query and queries:
        raise PicdexError("give a query or --queries, not both")
    collection = collection_at(store)
    asked = Query(view=view, category=category, exact=exact, wide=wide, site=site, filter=o.filters(filters))
    asked = structs.replace(asked, facets=facets, sort=sort, page_size=limit)
    for text in _lines_of(queries) if queries else [" ".join(query or ())]:
        reply = collection.search(structs.replace(asked, q=text))
        if as_json:
            print_json(reply)
        else:
            _show_results(text, reply)


def browse(
    category: Annotated[str, Argument(metavar="[CATEGORY]", help="A class's id, or its path as 'A > B'.")] = "",
    store: o.StoreAddress = o.DEFAULT_STORE,
    view: o.ViewName = "default",
    limit: Limit = 20,
    as_json: o.AsJson = False,
) -> None:
    """List a class's subclasses and its images."""
    from search_api.query import UNFILED, Query
    from taxonomy.edits import class_id_of

    collection = collection_at(store)
    class_id = category if category in ("", UNFILED) else class_id_of(collection.view(view), category)
    reply = collection.search(Query(view=view, category=class_id, page_size=limit))
    if as_json:
        print_json(reply)
        return
    page = collection.category(view, class_id, covers=0)
    show(f"{' > '.join(step.name for step in page.breadcrumb) or view}: {counted(page.count, 'image')}")
    rows = [
        (card.id, card.name, f"{card.count:,}", ", ".join(child.name for child in card.children[:5]))
        for card in page.children
    ]
    if page.unfiled_count:
        rows.append((UNFILED, "Unfiled", f"{page.unfiled_count:,}", ""))
    if rows:
        print_table(("id", "class", "images", "subclasses"), rows)
    if class_id:
        show("")
        _show_images(reply)


def explain(
    image_id: Annotated[str, Argument(metavar="ID", help="The image's id.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
    view: o.ViewName = "default",
    as_json: o.AsJson = False,
) -> None:
    """Show why an image has its keywords and its classes."""
    from msgspec import structs

    from indexer.service import LocalService

    collection = collection_at(store)
    service, image = LocalService(collection), collection.image(image_id, view)
    classes = list(zip(image.categories, image.filed_because, strict=True))
    explanation, ranking = service.explain(image_id, view), service.ranking(image_id, view)
    if as_json:
        filed = [{"path": path, "because": because} for path, because in classes]
        print_json(structs.asdict(explanation) | {"ranking": ranking, "classes": filed})
        return
    candidates = (
        (each.term, ", ".join(each.fields), each.cluster or "", each.side, f"{each.score:.3f}", each.reason)
        for each in explanation.candidates
    )
    print_table(("candidate", "from", "cluster", "side", "score", "reason"), candidates)
    show("")
    show(f"Ranked together with the terms of its classes in the view {view}:")
    print_table(("term", "from", "score"), ((each.term, each.source, f"{each.score:.2f}") for each in ranking))
    show("")
    for path, because in classes:
        show(f"In {' > '.join(path)}: {because}")
    if not classes:
        show("Unfiled: nothing shows surely that it belongs in a class of this view.")


def _lines_of(path: Path) -> list[str]:
    from taxonomy.io.delimited import decode

    return [line.strip() for line in decode(path.read_bytes()).splitlines() if line.strip()]


def _show_results(query: str, reply: "SearchReply") -> None:
    found = counted(reply.result_count, "image")
    found += f", {reply.related_count:,} of them by related words" if reply.related_count else ""
    found += f", {reply.wide_count:,} of them only guesses" if reply.wide_count else ""
    show(f"{query}: {found}" if query else found)
    if reply.did_you_mean:
        say(f"Did you mean: {reply.did_you_mean}")
    for relaxed in reply.relaxations:
        part = _PARTS.get(relaxed.part, relaxed.part)
        say(f"Without {part}: {counted(relaxed.count, 'image')}")
    _show_images(reply)
    if reply.categories:
        show("")
        show("In: " + ", ".join(f"{each.name} ({each.count:,})" for each in reply.categories))
    for facet in (facet for facet in reply.facets if facet.values):
        values = "; ".join(f"{each.value} ({each.count:,})" for each in facet.values)
        show(f"{facet.field}: {values}{'; and more' * facet.has_more}")


def _show_images(reply: "SearchReply") -> None:
    rows = [
        (
            image.id,
            shorten(image.label, 60, placeholder="...") if " " in image.label[:60] else image.label[:60],
            ", ".join(keyword.term for keyword in image.keywords[:5]),
            " > ".join(image.categories[0]) if image.categories else "",
            ", ".join(image.related_by),
        )
        for image in reply.results
    ]
    header = ("id", "title", "keywords", "class", "related by")[: 5 if any(row[-1] for row in rows) else 4]
    if rows:
        print_table(header, (row[: len(header)] for row in rows))
