"""Conditional requests (RFC 9110, section 13): change a resource only if it is as the client last saw it."""

from dataclasses import dataclass

from surefix.errors import PreconditionError


@dataclass(frozen=True)
class Preconditions:
    """The values of the If-Match and If-None-Match headers. An absent header sets no condition."""

    if_match: str | None = None
    if_none_match: str | None = None

    def check(self, resource_name: str, *, exists: bool, etag: str | None = None) -> None:
        """Raise PreconditionError unless both conditions hold. Call it inside the writing transaction."""
        current_tags = {"*", *([f'"{etag}"'] if etag else [])} if exists else set()
        if self.if_match is not None and current_tags.isdisjoint(_split_tags(self.if_match)):
            change = "replaced" if exists else "deleted"
            raise PreconditionError(f"{resource_name} has been {change} meanwhile; nothing was changed.")
        if self.if_none_match is not None and not current_tags.isdisjoint(_split_tags(self.if_none_match)):
            raise PreconditionError(f"{resource_name} already exists; nothing was changed.")


UNCONDITIONAL = Preconditions()


def _split_tags(header: str) -> list[str]:
    return [tag.strip() for tag in header.split(",")]
