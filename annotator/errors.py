"""The one kind of failure that is the user's to mend."""


class PicdexError(Exception):
    """Its message is one line that names the cause and, where there is one, the cure."""
