"""Settings, from the environment or `.env`, with the prefix `NOTIFIER_`. Each is optional."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from notifier.errors import InputError

Words = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NOTIFIER_", env_ignore_empty=True, extra="ignore")

    data_dir: Path = Field(default_factory=lambda: user_data_path("paper-notifier"))
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    follows_file: Path | None = None
    catalogue_file: Path | None = None
    public_url: str | None = None  # no trailing slash

    mail_from: str | None = None
    smtp_url: SecretStr | None = None
    sendgrid_api_key: SecretStr | None = None
    sendgrid_host: str = "https://api.sendgrid.com"
    sendgrid_webhook_key: SecretStr | None = None
    mail_concurrency: int | None = Field(default=None, ge=1, le=256)
    mail_rate: float | None = Field(default=None, ge=0)  # 0 is no limit

    slack_bot_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    slack_command: str = "/papers"

    arxiv_oai_url: str = "https://oaipmh.arxiv.org/oai"
    arxiv_rss_url: str = "https://rss.arxiv.org/rss"
    arxiv_api_url: str = "https://export.arxiv.org/api/query"
    arxiv_html_url: str = "https://arxiv.org/html"
    arxiv_delay: float = Field(default=3.0, ge=0)
    archives: Words = ()  # archives or categories to ingest; empty is all of arXiv

    llm_url: str | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_calls_per_hour: int = Field(default=60, ge=0)

    signup: Literal["open", "closed"] = "open"
    signup_domains: Words = ()
    trusted_proxies: Words = ("127.0.0.1", "::1")  # whose X-Forwarded-For is believed

    tick_seconds: float = Field(default=60.0, gt=0, le=3600)
    alert_to: str | None = None  # the operator: an email address, a Slack channel or user id
    keep_days: int | None = Field(default=None, ge=90)  # unset keeps everything
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"

    @field_validator("archives", "signup_domains", "trusted_proxies", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return tuple(value.replace(",", " ").split()) if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def _trim(cls, value: str | None) -> str | None:
        return value.rstrip("/") if value else None


def load_settings() -> Settings:
    """Read the environment and `.env` in the working directory."""
    try:
        return Settings(_env_file=".env")
    except ValidationError as error:
        lines = [f"NOTIFIER_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()]
        raise InputError("\n".join(lines)) from None
