"""How picdex proves itself to a search server, and whom it trusts."""

import os

from msgspec import Struct, structs


class Credentials(Struct, frozen=True, kw_only=True):
    api_key: str = ""
    user: str = ""
    password: str = ""
    ca_cert: str = ""  # the path of a PEM file
    cloud_id: str = ""

    @staticmethod
    def from_environment(**options: str | None) -> "Credentials":
        """PICDEX_API_KEY, PICDEX_USER and so on fill in for the options that are not given."""
        names = Credentials.__struct_fields__
        found = Credentials(**{name: os.environ.get(f"PICDEX_{name.upper()}", "") for name in names})
        if options.get("api_key"):  # one way to log in puts the other out
            found = structs.replace(found, user="", password="")
        elif options.get("user"):
            found = structs.replace(found, api_key="")
        return structs.replace(found, **{name: value for name, value in options.items() if value})

    def __repr__(self) -> str:
        return "Credentials(...)"

    def __rich_repr__(self) -> list[tuple[str, object]]:
        return []
