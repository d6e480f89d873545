"""What a request to change a view may say."""

from typing import Annotated, Literal

from fastapi import Body
from pydantic import BaseModel, ConfigDict, Field, field_validator

from annotator.errors import PicdexError
from search_api.query import BadQuery
from search_api.web.guard import MAX_BODY_BYTES
from taxonomy import edits
from taxonomy.io.files import read_tree, write_tree
from taxonomy.io.lists import read_interests, write_interests
from taxonomy.recipe import Terms, Tree, checked, size_of, terms_recipe
from taxonomy.view import MAX_VIEW_NAME, View, check_view_name

# A length makes pydantic refuse lone surrogates, which JSON can spell and UTF-8 cannot.
Text = Annotated[str, Field(max_length=4000)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Given(_Body):
    """Give one of `terms`, `interests` and `tree`."""

    terms: list[Text] = Field([], description="Searches, verbatim.", examples=[["roses", "bees", "watering can"]])
    interests: str = Field("", max_length=MAX_BODY_BYTES, description="A list as a person types it.", examples=[""])
    tree: list[Text] = Field([], description="The lines of an outline, or paths as `Sports > Tennis`.", examples=[[]])

    def all_terms(self) -> list[str]:
        return self.terms or read_interests(self.interests)

    def recipe(self, most: int | None = None) -> Terms | Tree:
        """Refuses more than `most` terms or classes."""
        kinds = [kind for kind in ("terms", "interests", "tree") if getattr(self, kind)]
        if len(kinds) != 1:
            raise BadQuery("terms", "give either terms, interests or a tree")
        try:
            recipe: Terms | Tree = (
                read_tree("\n".join(self.tree).encode()) if self.tree else checked(terms_recipe(self.all_terms()))
            )
        except PicdexError as error:
            raise BadQuery(kinds[0], str(error)) from error
        if most is not None and (size := size_of(recipe)) > most:
            noun = "classes" if self.tree else "interests"
            raise BadQuery(
                kinds[0], f"A visitor's directory holds {most:,} {noun}, and this has {size:,}: leave some out."
            )
        return recipe


def given_text(view: View) -> tuple[str, str] | None:
    """The field of `Given` that would make this view again, and its text. None for a mined view."""
    if isinstance(view.recipe, Terms):
        return "interests", write_interests(sorted(view.recipe.counts, key=str.casefold))
    return ("tree", write_tree(view)) if isinstance(view.recipe, Tree) else None


class NewView(Given):
    """Give one of `terms`, `interests` and `tree`."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_VIEW_NAME, examples=["garden"])]
    private: bool = Field(False, description="Whether it opens only by its own link. A visitor's view always does.")

    @field_validator("name")
    @classmethod
    def _is_allowed(cls, name: str) -> str:
        name = " ".join(name.split())
        try:
            check_view_name(name)
        except PicdexError as error:
            raise BadQuery("name", str(error)) from error
        return name


class NewAccess(_Body):
    private: bool
    new_link: bool = Field(False, description="Whether a private view's old link and key stop working.")

    def apply(self, view: View) -> View:
        return edits.make_private(view, self.new_link) if self.private else edits.publish(view)


class Rename(_Body):
    action: Literal["rename"]
    name: Text

    def apply(self, view: View, id: str) -> View:
        return edits.rename(view, id, self.name)


class Merge(_Body):
    action: Literal["merge"]
    into: Text = Field(description="The id of the class that takes this one in.")

    def apply(self, view: View, id: str) -> View:
        return edits.merge(view, id, self.into)


class Move(_Body):
    action: Literal["move"]
    parent: Text = Field("", description="A class id; empty for the top level.")

    def apply(self, view: View, id: str) -> View:
        return edits.move(view, id, self.parent or None)


class Hide(_Body):
    action: Literal["hide", "show"]

    def apply(self, view: View, id: str) -> View:
        return edits.hide(view, id, self.action == "hide")


Edit = Annotated[Rename | Merge | Move | Hide, Body(discriminator="action")]
