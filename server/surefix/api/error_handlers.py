"""Every error as RFC 9457 problem details."""

import errno
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from surefix.api.schemas.common import FieldError, Problem
from surefix.errors import ConflictError, InputError, NotFoundError, PreconditionError, UnavailableError

MEDIA_TYPE = "application/problem+json"
_STATUS_BY_ERROR = {NotFoundError: 404, ConflictError: 409, PreconditionError: 412, UnavailableError: 503}
_MAX_LISTED_ERRORS = 20  # enough to show a pattern


class ProblemResponse(JSONResponse):
    media_type = MEDIA_TYPE

    def __init__(self, problem: Problem, headers: Mapping[str, str] | None = None) -> None:
        retry = {"Retry-After": "5"} if problem.status == 503 else {}
        super().__init__(problem.model_dump(exclude_none=True), problem.status, {**retry, **(headers or {})})


def create_problem(status: int, detail: str, errors: list[FieldError] | None = None) -> Problem:
    text = detail.encode(errors="replace").decode()  # it may quote half a surrogate pair
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=text, errors=errors)


def to_problem(error: InputError) -> Problem:
    status = next((status for kind, status in _STATUS_BY_ERROR.items() if isinstance(error, kind)), 422)
    return create_problem(status, str(error)).model_copy(update={"code": error.code})


def create_too_large_problem(scope: Scope) -> Problem:
    return create_problem(
        413, f"The body is over this route's limit of {scope[MAX_BODY_SIZE_SCOPE_KEY]:,} bytes."
    )


def to_validation_problem(errors: Sequence[Any]) -> Problem:
    """Pydantic's errors, each with the path of its field and without the value."""
    listed = [_to_field_error(error) for error in errors[:_MAX_LISTED_ERRORS]]
    suffix = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    return create_problem(422, f"{listed[0].field}: {listed[0].message}{suffix}", listed)


def _to_field_error(error: Mapping[str, Any]) -> FieldError:
    if error["type"] == "json_invalid":
        return FieldError(field="body", message=f"Not valid JSON: {error['ctx']['error']}")
    if isinstance(error.get("input"), bytes):
        return FieldError(field="body", message="Send JSON, with Content-Type: application/json")
    steps = error["loc"][1:] if error["loc"][:1] in (("body",), ("query",), ("path",)) else error["loc"]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return FieldError(
        field=path.lstrip(".").encode(errors="replace").decode() or "body",
        message=error["msg"].removeprefix("Value error, "),
    )


def add_error_handlers(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def _handle_input_error(_: Request, error: InputError) -> ProblemResponse:
        return ProblemResponse(to_problem(error))

    @app.exception_handler(RequestValidationError)
    async def _handle_validation_error(_: Request, error: RequestValidationError) -> ProblemResponse:
        return ProblemResponse(to_validation_problem(error.errors()))

    @app.exception_handler(HTTPException)
    async def _handle_http_error(request: Request, error: HTTPException) -> ProblemResponse:
        if error.detail == "Content Too Large":
            return ProblemResponse(create_too_large_problem(request.scope))
        return ProblemResponse(create_problem(error.status_code, str(error.detail)), error.headers)

    @app.exception_handler(ClientDisconnect)
    async def _handle_disconnect(_: Request, _error: ClientDisconnect) -> ProblemResponse:
        return ProblemResponse(create_problem(400, "The connection closed before the body had ended."))

    @app.exception_handler(OSError)
    async def _handle_full_disk(_: Request, error: OSError) -> ProblemResponse:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise error
        return ProblemResponse(create_problem(503, "The server's disk is full; nothing was stored."))

    @app.exception_handler(Exception)
    async def _handle_unexpected_error(_: Request, _error: Exception) -> ProblemResponse:
        return ProblemResponse(create_problem(500, "The server failed; its log says where."))
