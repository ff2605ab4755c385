"""The settings of a server or worker. Each setting is also the environment variable SUREFIX_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL

from surefix.errors import InputError
from surefix.service.events.settings import EventSettings

_Origin = Annotated[str, Field(pattern=r"^(\*|[a-z][a-z0-9+.-]*://[^\s/?#*]+)$")]


class Settings(BaseSettings, EventSettings):
    model_config = SettingsConfigDict(env_prefix="SUREFIX_", env_ignore_empty=True)

    data: Path = Path("surefix-data")
    database_url: str | None = Field(None, repr=False)  # default: SQLite in the data directory
    broker_url: str | None = Field(None, repr=False)  # Redis or Valkey; default: no broker and no worker
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    public_url: str | None = Field(None, pattern=r"^https?://[^\s/?#]+(/[^\s?#]*)?$")
    tls: Literal["auto", "on", "proxy"] = "auto"
    tls_cert: Path | None = None
    tls_key: Path | None = None
    pin: bool | None = None  # default: phones pin a self-signed certificate
    allowed_origins: Annotated[list[_Origin], NoDecode] = []  # of web pages that may call the API
    rate_per_s: float = Field(10_000, gt=0)  # for each key; above what one client's loop can send
    job_timeout_s: float = Field(20, gt=0)  # a job with no heartbeat for this long has failed
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _parse_origins(cls, origins: str | list[str]) -> list[str]:
        """Separated by commas or spaces, and normalized as browsers send them."""
        text = origins if isinstance(origins, str) else " ".join(origins)
        return [origin.lower().removesuffix("/") for origin in text.replace(",", " ").split()]

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Settings from the environment, overridden by those `options` that are not None."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"The setting {first['loc'][0]} is wrong: {first['msg']}.") from None

    @property
    def database(self) -> str:
        return (
            self.database_url
            or URL.create("sqlite", database=str(self.data.resolve() / "surefix.db")).render_as_string()
        )
