"""The one error that reaches the owner."""


class UserError(Exception):
    """A problem the owner can mend. Its message is one line that names the cause and the fix."""
