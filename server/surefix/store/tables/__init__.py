"""The tables, one module for each domain. A change needs a migration; a test compares the two."""

from surefix.store.tables import (  # registers them in Base.metadata
    access,
    devices,
    layout,
    serving,
    sites,
    surveys,
    training,
)
from surefix.store.tables.base import Base

__all__ = ["Base", "access", "devices", "layout", "serving", "sites", "surveys", "training"]
