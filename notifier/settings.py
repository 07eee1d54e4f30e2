"""Settings, from the environment or `.env`, with the prefix `NOTIFIER_`. Each is optional."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from notifier.envfile import read_env, unquoted
from notifier.errors import InputError
from notifier.settingchecks import CHECKS
from notifier.typed import closest, keyword, tidy

PREFIX = "NOTIFIER_"

Words = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        extra="ignore",
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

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

    _warnings: tuple[str, ...] = PrivateAttr(default=())

    @property
    def mail_folder(self) -> Path:
        """Where mail is written when neither SMTP nor SendGrid is set."""
        return self.data_dir / "outbox"

    @property
    def warnings(self) -> tuple[str, ...]:
        """What `load_settings` passed over, such as a misspelt name. Doors show these."""
        return self._warnings

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: unquoted(v) if isinstance(v, str) else v for name, v in given.items()}
        return {name: value for name, value in values.items() if value != ""}

    @field_validator("archives", "signup_domains", "trusted_proxies", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        # Also a JSON list, the form that pydantic-settings teaches.
        return re.findall(r"""[^\s,;\[\]"'“”]+""", value) if isinstance(value, str) else value

    @field_validator("mail_rate", "arxiv_delay", "tick_seconds", mode="before")
    @classmethod
    def _decimal_comma(cls, value: Any) -> Any:
        # "1,000" could be one or a thousand, so it stays an error.
        return re.sub(r"^(\d+),(\d\d?)$", r"\1.\2", value) if isinstance(value, str) else value

    @field_validator("signup", "log_level", "log_format", mode="before")
    @classmethod
    def _choice(cls, value: Any) -> Any:
        return re.sub("^warn$", "warning", keyword(value)) if isinstance(value, str) else value

    @field_validator("mail_concurrency", "llm_calls_per_hour", "keep_days", mode="before")
    @classmethod
    def _no_thousands(cls, value: Any) -> Any:
        if isinstance(value, str) and value.endswith(".000"):  # Pydantic reads 1.000 as one.
            raise ValueError("must be a whole number, with no unit or separator")
        return value

    @field_validator("mail_from", "alert_to", "llm_model")
    @classmethod
    def _one_line(cls, value: str | None) -> str | None:
        return value and tidy(value)

    @field_validator("data_dir", "follows_file", "catalogue_file")
    @classmethod
    def _home(cls, value: Path | None) -> Path | None:
        try:
            return value.expanduser() if value else None  # No shell has seen a ~ in `.env`.
        except RuntimeError:
            raise ValueError("starts with a home folder that is unknown. Write it out") from None

    @field_validator("public_url", "sendgrid_host")
    @classmethod
    def _trim(cls, value: str | None) -> str | None:
        return value and (value.rstrip("/") or value)

    @field_validator("slack_api_url")
    @classmethod
    def _end_with_slash(cls, value: str) -> str:
        return value.rstrip("/") + "/"

    @field_validator("slack_command")
    @classmethod
    def _start_with_slash(cls, value: str) -> str:
        return "/" + value.removeprefix("/").lower()

    @field_validator("signup_domains")
    @classmethod
    def _bare_domains(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(domain.lower().removeprefix("@") for domain in value)


def load_settings(env_file: Path = Path(".env")) -> Settings:
    """Read the environment and, where that is silent, `.env` in the working directory.

    One InputError names every wrong setting. It repeats no value, since any could be a secret.
    """
    values, places, warnings = _gather(env_file)
    problems: dict[str, str] = {}
    try:
        settings = Settings(**values)
    except ValidationError as error:
        problems = {str(found["loc"][0]): _in_words(found) for found in error.errors()}
        # Blank the wrong ones, so that the rest can be checked in the same pass.
        values.update(dict.fromkeys(problems, ""))
        settings = Settings(**values)
    for name in values.keys() & CHECKS.keys() - problems.keys():
        value = getattr(settings, name)
        plain = value.get_secret_value() if isinstance(value, SecretStr) else value
        if problem := CHECKS[name](plain):
            problems[name] = problem
    if problems:
        wrong = (name for name in Settings.model_fields if name in problems)
        raise InputError("\n".join(f"{places[n]}{PREFIX}{n.upper()} {problems[n]}" for n in wrong))
    settings._warnings = tuple(warnings)
    return settings


def _gather(env_file: Path) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """The value of each setting that is given, where it is given, and warnings."""
    # A folder of that name is somebody's virtual environment.
    readable = os.path.lexists(env_file) and not env_file.is_dir()
    in_file = read_env(env_file, PREFIX, os.environ) if readable else []
    given = [(one.name, one.value, f"{env_file}, line {one.line}: ") for one in in_file]
    given += [(n.upper(), v, "") for n, v in os.environ.items() if n.upper().startswith(PREFIX)]
    known = {PREFIX + field.upper(): field for field in Settings.model_fields}
    filled = {name for name, value, _ in given if unquoted(value)}
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    warnings = [
        f"{env_file}, line {one.line}: {one.name} is empty, because a # after a space starts a "
        "comment. Put the value in quotes."
        for one in in_file
        if one.name in known and not one.value and re.fullmatch(r"#\S+", one.written)
    ]
    for name, value, place in given:
        if not name:
            warnings.append(f"{place}this is not NAME=value, and is ignored.")
        elif not unquoted(value):
            continue
        elif field := known.get(name):
            if place and values.get(field, value) != value:
                warnings.append(f"{place}{name} is set above as well. This line wins.")
            values[field], places[field] = value, place
        elif name.startswith(PREFIX) or closest(name[: len(PREFIX)], [PREFIX], 0.8):
            meant = closest(name.partition("_")[2], map(str.upper, known.values()), 0.65)
            fix = f"Did you mean {PREFIX}{meant}?" if meant else "See .env.example for the names."
            warnings.append(f"{place}{name[:60]} is not a setting, and is ignored. {fix}")
        elif PREFIX + name in known and PREFIX + name not in filled:
            warnings.append(f"{place}{name} is ignored. Did you mean {PREFIX}{name}?")
    return values, places, warnings


def _in_words(error: Mapping[str, Any]) -> str:
    kind, context = error["type"], error.get("ctx", {})
    bounds = {"ge": "at least", "gt": "more than", "le": "at most"}
    if bound := next((key for key in bounds if key in context), None):
        return f"must be {bounds[bound]} {context[bound]:g}."
    if kind.startswith("int_"):
        return "must be a whole number, with no unit or separator."
    if kind.startswith(("float_", "finite_")):
        return "must be a number like 3 or 0.5, with no unit."
    if kind == "literal_error":
        return f"must be {context['expected']}."
    if kind == "value_error":
        return f"{context['error']}."
    return f"is not valid. {error['msg']}."
