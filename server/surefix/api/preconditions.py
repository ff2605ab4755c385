"""The dependency that reads the headers of a conditional request."""

from typing import Annotated

from fastapi import Depends, Header

from surefix.service.sites.preconditions import Preconditions


async def _read_preconditions(
    if_match: Annotated[
        str | None, Header(description="`*`: 412 unless it exists. A plan's ETag also works.")
    ] = None,
    if_none_match: Annotated[str | None, Header(description="`*`: 412 if it exists.")] = None,
) -> Preconditions:
    return Preconditions(if_match, if_none_match)


RequestPreconditions = Annotated[Preconditions, Depends(_read_preconditions)]
