"""API keys, and the codes that are redeemed for them."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from surefix.api.schemas.common import Id, Label, Name, RequestModel, ResponseModel
from surefix.service.access.roles import Role
from surefix.service.limits import (
    DEFAULT_ENROLMENT_DAYS,
    MAX_ENROLMENT_USES,
    MAX_LIFETIME_DAYS,
    SECONDS_PER_DAY,
)

Lifetime = Annotated[float, Field(ge=1, le=MAX_LIFETIME_DAYS * SECONDS_PER_DAY)]


class KeyCreate(RequestModel):
    role: Role
    site: Id | None = Field(None, description="The only site that the key may use.")
    name: Name | None = None
    rate_per_s: Annotated[float, Field(ge=0.01, le=1e9)] | None = Field(
        None, description="Replaces the server's rate limit for this key."
    )
    expires_at: Annotated[AwareDatetime, Field(lt=datetime(3000, 1, 1, tzinfo=UTC))] | None = Field(
        None, description="With a time zone. By default the key never expires."
    )


class Me(ResponseModel):
    id: str
    role: Role
    site: str | None
    name: str


class KeyPublic(Me):
    state: Literal["valid", "expired", "revoked"]
    rate_per_s: float | None
    pairing_id: str | None = Field(description="The code that was redeemed for this key.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    last_used_at: datetime | None


class NewKey(Me):
    key: str = Field(description="Shown only this once.")
    expires_at: datetime | None = None


class PairingCreate(RequestModel):
    role: Role = Role.SURVEYOR
    site: Id | None = None
    name: Name | None = None


class EnrolmentCreate(RequestModel):
    site: Id
    name: Name | None = Field(None, description="Begins the name of each key.")
    max_uses: int = Field(ge=1, le=MAX_ENROLMENT_USES, description="How many keys the code gives.")
    valid_for_s: Lifetime = Field(
        DEFAULT_ENROLMENT_DAYS * SECONDS_PER_DAY, description="Lifetime of the code."
    )
    key_valid_for_s: Lifetime | None = Field(None, description="Lifetime of each key. By default unlimited.")


class PairingSummary(ResponseModel):
    id: str
    kind: Literal["pairing", "enrolment"]
    state: Literal["open", "used", "expired", "withdrawn"]
    role: Role
    site: str | None
    name: str
    max_uses: int
    use_count: int
    key_valid_for_s: float | None
    created_by: str | None = Field(description="The id of a key; null for the command line.")
    expires_at: datetime


class PairingPublic(PairingSummary):
    code: str = Field(description="Shown only this once.")
    link: str = Field(
        description="`surefix://pair?url=...&code=...&fp=...`; `fp` is the SHA-256, in hex, of the "
        "certificate to pin, and is absent if there is none."
    )
    qr_svg: str
    warning: str | None = Field(description="Why a phone may be unable to reach the link's address.")


class Redemption(RequestModel):
    code: Label
    name: Name | None = Field(None, description="Names the key, unless the admin already has.")
