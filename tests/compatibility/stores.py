import json
from dataclasses import dataclass

from tests.made_up import picdex


@dataclass
class OldStore:
    """A copy of a store that a release wrote, and what that release said of it."""

    address: str
    said: dict

    def run(self, *arguments):
        return picdex(*arguments, "--store", self.address)

    def lines(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments).stdout.splitlines()]

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)
