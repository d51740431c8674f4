"""The one error that is shown to users as it is."""


class InputError(Exception):
    """Something the user gave cannot be used. The message is one line that names the cause."""
