"""The error that reaches users as a message and never as a traceback."""


class InputError(ValueError):
    """Something the user gave cannot be used; the message names the cause and, if it can, the fix."""

    code: str | None = None  # a stable name for clients that react to this error


class NotFoundError(InputError):
    """The site, survey, model or key that was named does not exist."""


class ConflictError(InputError):
    """The request is well formed but clashes with what is stored."""


class PreconditionError(InputError):
    """An If-Match or If-None-Match header does not hold."""


class UnavailableError(InputError):
    """The database, the broker or the disk is out of service; the same request may work later."""
