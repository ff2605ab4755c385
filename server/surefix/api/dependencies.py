"""Dependencies of routes: the backend, the caller, and the permission that each route requires."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from surefix.api.schemas.common import Id
from surefix.service.access.roles import ROLE_PERMISSIONS, Caller, Permission
from surefix.service.runtime.backend import Backend
from surefix.store.database import Database


class _Bearer(HTTPBearer):
    """Declares the scheme in OpenAPI. The authentication middleware has already checked the key."""

    async def __call__(self, connection: HTTPConnection) -> Caller:  # type: ignore[override]
        caller: Caller = connection.scope["caller"]
        return caller


async def _get_backend(connection: HTTPConnection) -> Backend:
    backend: Backend = connection.app.state.backend
    return backend


Server = Annotated[Backend, Depends(_get_backend)]


async def _get_database(backend: Server) -> Database:
    return backend.db


Db = Annotated[Database, Depends(_get_database)]
CurrentCaller = Annotated[Caller, Depends(_Bearer(scheme_name="key"))]


def authorize(caller: Caller, permission: Permission, site: str | None) -> None:
    """Raise 403 unless `caller` has `permission` on `site`. A `site` of None stands for all sites."""
    if not caller.has_permission(permission):
        roles = " or ".join(role for role, granted in ROLE_PERMISSIONS.items() if permission in granted)
        raise HTTPException(403, f"This needs the role {roles}, and the key's role is {caller.role}.")
    if not caller.can_access_site(site):
        raise HTTPException(403, f"This key is only for the site {caller.site!r}.")


def require_permission(permission: Permission) -> Any:
    """A dependency that returns the caller. The route must still check which site the key is for."""

    async def get_authorized_caller(caller: CurrentCaller) -> Caller:
        authorize(caller, permission, caller.site)
        return caller

    return Depends(get_authorized_caller)


def require_site_permission(permission: Permission) -> Any:
    """A dependency that returns the site id in the path, if the caller has `permission` on that site."""

    async def get_authorized_site(site: Annotated[Id, Path()], caller: CurrentCaller) -> str:
        authorize(caller, permission, site)
        return site

    return Depends(get_authorized_site)


KeyManager = Annotated[Caller, require_permission(Permission.MANAGE_KEYS)]
SiteForReading = Annotated[str, require_site_permission(Permission.READ_SITE)]
SiteForWatching = Annotated[str, require_site_permission(Permission.WATCH)]
SiteForLocating = Annotated[str, require_site_permission(Permission.LOCATE)]
SiteForSurveying = Annotated[str, require_site_permission(Permission.SURVEY)]
SiteForEditing = Annotated[str, require_site_permission(Permission.EDIT_SITE)]
SiteForTraining = Annotated[str, require_site_permission(Permission.MANAGE_MODELS)]
