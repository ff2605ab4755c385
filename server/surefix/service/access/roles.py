"""Roles as sets of permissions, and the identity of a request's caller."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto


class Permission(Enum):
    READ_SITE = auto()  # floors, floor plans, zones and the georeference
    READ_METRICS = auto()
    WATCH = auto()  # live positions and events
    LOCATE = auto()
    SURVEY = auto()  # upload and list surveys
    EDIT_SITE = auto()  # also export a site's data, and change or delete its surveys
    MANAGE_MODELS = auto()  # training, models and APs
    MANAGE_KEYS = auto()


class Role(StrEnum):
    ADMIN = "admin"
    SURVEYOR = "surveyor"
    LOCATOR = "locator"
    VIEWER = "viewer"


_COMMON_PERMISSIONS = frozenset({Permission.READ_SITE, Permission.READ_METRICS})
ROLE_PERMISSIONS = {
    Role.VIEWER: _COMMON_PERMISSIONS | {Permission.WATCH},
    Role.LOCATOR: _COMMON_PERMISSIONS | {Permission.LOCATE},
    Role.SURVEYOR: _COMMON_PERMISSIONS | {Permission.LOCATE, Permission.SURVEY},
    Role.ADMIN: frozenset(Permission),
}


@dataclass(frozen=True, slots=True)
class Caller:
    """The holder of a valid API key."""

    id: str
    digest: str
    role: Role
    site: str | None  # None: the key is valid for every site
    name: str
    rate_per_s: float | None
    expires_at: datetime | None = None

    def has_permission(self, permission: Permission) -> bool:
        return permission in ROLE_PERMISSIONS[self.role]

    def can_access_site(self, site: str | None) -> bool:
        """A `site` of None stands for all sites."""
        return self.site is None or self.site == site
