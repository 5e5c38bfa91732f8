"""The one error that users are shown without a traceback."""


class RorError(Exception):
    """Something the user can put right. The message gives the file, the place, the rule and the fix."""
