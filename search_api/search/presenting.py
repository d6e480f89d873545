"""A stored document as its owner exports it, and as visitors see it."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any
from urllib.parse import unquote

from msgspec import to_builtins

from search_api.replies import Image, ScoredTerm, SourcePage
from search_api.schema.corrections import filed_in
from search_api.schema.document import Document
from search_api.schema.ids import public_id
from search_api.schema.manifest import Manifest
from taxonomy.view import Class, View

_MAIN_TEXTS = ("title", "alt", "caption", "text")  # in every reply and exported line, even if empty
_LABELS = ("title", "caption", "alt", "heading", "text")
_LABEL_CHARACTERS = 120
_WORDS_SHARED = 3


def export_line(document: Document, view: View | None) -> dict[str, Any]:
    """The record with all its columns, and what picdex worked out. A column whose name is taken gets `source_`."""
    source = document.source
    line: dict[str, Any] = {
        "id": document.id,
        "image_url": source.image_url,
        **{field: _first(document, field) for field in ("page_url", *_MAIN_TEXTS)},
        "tags": tags_of(document),
        "credit": source.credit,
        "license": source.license,
        "date": source.date,
        "keywords": to_builtins(_keywords(document)),
        "suggested": to_builtins(_suggested(document, view)) if view else [],
        "categories": [[step.name for step in path] for path in _paths(document, view)] if view else [],
    }
    for field in ("width", "height", "file_type", "captured"):
        if value := getattr(source, field):
            line[field] = value
    for field in ("comments", "heading", "page_title", "page_tags"):
        if value := _first(document, field):
            line[field] = value
    if len(document.texts) > 1:
        line["pages"] = to_builtins(document.texts)
    for name, value in source.extra.items():
        while name in line:
            name = f"source_{name}"
        line[name] = value
    return line


def public_image(document: Document, view: View, manifest: Manifest) -> Image:
    source, paths = document.source, _paths(document, view)
    pages = [
        SourcePage(_public_address(url), texts.page_title, _replay_address(manifest, url, source.captured))
        for texts in document.texts
        if (url := texts.page_url)
    ]
    return Image(
        id=public_id(document.id),
        image_url=_public_address(source.image_url),
        page_url=_public_address(_first(document, "page_url")),
        **{field: _first(document, field) for field in _MAIN_TEXTS},
        tags=tags_of(document),
        credit=source.credit,
        license=source.license,
        date=source.date,
        width=source.width,
        height=source.height,
        file_type=source.file_type,
        captured=source.captured,
        replay_url=_replay_address(manifest, source.archived_url or source.image_url, source.captured, "im_"),
        has_thumbnail=bool(source.thumbnail),
        label=label_of(document),
        pages=pages,
        extra=source.shown_columns(manifest.public),
        keywords=_keywords(document),
        suggested=_suggested(document, view),
        categories=[[step.name for step in path] for path in paths],
        category_ids=[[step.id for step in path] for path in paths],
        related_by=[],
        filed_by_person=filed_in(document, view),
        picture_seen=bool(source.embedding),
    )


def filing_reasons(
    document: Document, view: View, may_show: Callable[[str], bool], is_seen: Callable[[str], bool]
) -> list[str]:
    """For each of the image's classes, why it is there. Of the view's own terms, only those that it `may_show`."""
    filing, sentences = document.derived.filings.get(view.name), []
    for id, _ in filing.classes if filing else ():
        if not (filing and view.is_shown(id)):
            continue
        if id in filed_in(document, view):
            sentences.append("A person put it here.")
        elif reason := filing.reasons.get(id):
            term = f"“{reason.term}”" if may_show(reason.term) else "what the class is for"
            by_text = f"Its text {'names' if reason.literally else 'implies'}"
            sentences.append(
                f"{'Its picture shows' if not reason.literally and is_seen(reason.term) else by_text} {term}."
            )
        else:
            terms = view.get(id).terms
            shared = ", ".join([f"“{term}”" for term, _ in document.derived.keywords if term in terms][:_WORDS_SHARED])
            alike = "Its words, written or seen, are" if document.derived.seen else "Its text is"
            sentences.append(f"{alike} like those of the class's other images{shared and f': they share {shared}'}.")
    return sentences


def label_of(document: Document) -> str:
    """The best short text to show with an image."""
    # "[title not known]" is shown only if there is nothing else.
    derived = document.derived
    described = (_first(document, field) for field in _LABELS if field not in derived.placeholders)
    keywords = ", ".join(term for term, _ in derived.keywords[:4] or derived.seen[:3])
    others = (_first(document, field) for field in (*_LABELS, "page_title"))
    label: str = next(filter(None, chain(described, [keywords], others)), "")
    if len(label) > _LABEL_CHARACTERS:
        return label[:_LABEL_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return label


def _first(document: Document, field: str) -> Any:
    for texts in document.texts:
        if value := getattr(texts, field):
            return value
    return ""


def _keywords(document: Document) -> list[ScoredTerm]:
    added = document.corrections.added_keywords if document.corrections else ()
    return [ScoredTerm(term, score, term in added) for term, score in document.derived.keywords]


def tags_of(document: Document) -> list[str]:
    return list(dict.fromkeys(tag for texts in document.texts for tag in texts.tags))


def _suggested(document: Document, view: View) -> list[ScoredTerm]:
    """What the picture shows, and then the view's terms that the text implies."""
    filing, seen = document.derived.filings.get(view.name), dict(document.derived.seen)
    implied = [ScoredTerm(term, score) for term, score in filing.suggested if term not in seen] if filing else []
    return [*(ScoredTerm(term, score, seen=True) for term, score in seen.items()), *implied]


def _paths(document: Document, view: View) -> list[list[Class]]:
    """While a view is being changed, a document may name classes that the view lacks."""
    filing = document.derived.filings.get(view.name)
    return [view.path(id) for id, _ in filing.classes if view.is_shown(id)] if filing else []


def _public_address(address: str) -> str:
    """A web address without its password; of any other, which tells where the owner keeps files, the last name."""
    if address.startswith(("http://", "https://")):
        return re.sub(r"^(\w+://)[^/?#]*@", r"\1", address) if "@" in address else address
    return "" if address.startswith("data:") else re.split(r"[/\\]", unquote(address))[-1]


def _replay_address(manifest: Manifest, address: str, captured: str, form: str = "") -> str:
    """As pywb and the Wayback Machine spell it; the form `im_` is a picture without a frame."""
    if not (manifest.replay_url and captured and address.startswith("http")):
        return ""
    timestamp = re.sub(r"\D", "", captured)[:14]
    return f"{manifest.replay_url.rstrip('/')}/{timestamp}{form}/{_public_address(address)}"
