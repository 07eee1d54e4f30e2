import os
from pathlib import Path

import pytest

from notifier.errors import InputError
from notifier.settings import Settings, load_settings

ENV = "# Mail\nNOTIFIER_MAIL_FROM=Zoë <lab@example.org>\n\nNOTIFIER_MAIL_RATE=2.5\n"


def load(text, encoding="utf-8"):
    Path(".env").write_bytes(text.encode(encoding))
    return load_settings()


def refusal(text):
    with pytest.raises(InputError) as caught:
        load(text)
    return str(caught.value)


def test_no_setting_is_needed(monkeypatch):
    for name in [name for name in os.environ if name.startswith("NOTIFIER_")]:
        monkeypatch.delenv(name)
    settings = load_settings()
    assert (settings.arxiv_delay, settings.smtp_url, settings.warnings) == (3, None, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_file_is_read_however_it_was_saved(encoding, newline):
    settings = load(ENV.replace("\n", newline), encoding)
    assert (settings.mail_from, settings.mail_rate) == ("Zoë <lab@example.org>", 2.5)
    assert settings.warnings == ()


@pytest.mark.parametrize(
    "line",
    [
        "NOTIFIER_LLM_MODEL=small one",
        "  notifier_llm_model = small one  # a note",
        "export NOTIFIER_LLM_MODEL='small one'",
        'NOTIFIER_LLM_MODEL=" small one "',
        "NOTIFIER_LLM_MODEL=“small one”",
        'NOTIFIER_LLM_MODEL="small one”',
        "NOTIFIER_LLM_MODEL\u00a0=\u00a0small\u00a0one\u200b",
        "NOTIFIER_LLM_MODEL: small one",
        "set NOTIFIER_LLM_MODEL=small one",
        '$env:NOTIFIER_LLM_MODEL = "small one";',
        "SIZE=small\nNOTIFIER_LLM_MODEL=${SIZE} one",
        "```sh\nNOTIFIER_LLM_MODEL=small one\n```",
    ],
)
def test_a_line_is_read_however_it_was_typed(line):
    settings = load(line)
    assert (settings.llm_model, settings.warnings) == ("small one", ())


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("mail_from", '"Lab, The" <lab@example.org>', '"Lab, The" <lab@example.org>'),
        ("mail_rate", "0,5", 0.5),
        ("log_level", "WARN", "warning"),
        ("archives", "cs, stat.ML", ("cs", "stat.ML")),
        ("archives", '["cs", "stat.ML"]', ("cs", "stat.ML")),
        ("signup_domains", "@Example.org", ("example.org",)),
        ("public_url", "https://example.org/papers/", "https://example.org/papers"),
        ("slack_command", "Arxiv", "/arxiv"),
        ("alert_to", "#ops", "#ops"),
        ("follows_file", "~/follows.toml", Path.home() / "follows.toml"),
        ("follows_file", r'"C:\new\follows.toml"', Path(r"C:\new\follows.toml")),
        ("llm_model", "'${HOME}'", "${HOME}"),
        ("keep_days", "   ", None),
    ],
)
def test_values_are_understood(name, typed, value):
    assert getattr(load(f"NOTIFIER_{name.upper()}={typed}"), name) == value


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("smtp_url", "smtps://ada@example.org:pa$$/w#rd@mail.example.org:465"),
        ("database_url", "postgresql://ada:a#b/c@db/papers"),
        ("redis_url", "redis+socket:///run/redis.sock"),
        ("sendgrid_webhook_key", "-----BEGIN PUBLIC KEY-----\nMFkw\n-----END PUBLIC KEY-----"),
    ],
)
def test_secrets_arrive_unchanged_and_are_not_shown(name, secret):
    settings = load(f'NOTIFIER_{name.upper()}="{secret}"')
    assert getattr(settings, name).get_secret_value() == secret
    assert secret[-12:] not in repr(settings)


def test_the_environment_wins_unless_it_is_blank(monkeypatch):
    monkeypatch.setenv("NOTIFIER_MAIL_RATE", '"7"')
    monkeypatch.setenv("NOTIFIER_MAIL_FROM", " ")
    settings = load(ENV)
    assert (settings.mail_rate, settings.mail_from) == (7, "Zoë <lab@example.org>")
    assert settings.warnings == ()


def test_a_virtual_environment_named_env_is_passed_over():
    Path(".env").mkdir()
    assert load_settings().mail_from is None


@pytest.mark.parametrize(
    ("name", "typed", "fix"),
    [
        ("SMTP_URL", "mail.example.org:hunter2", "smtps://user:password@host:465"),
        ("REDIS_URL", "redis://ada:hunter2#x@broker", "%23"),
        ("REDIS_URL", "redis://ada:12/hunter2@broker", "%2F"),
        ("DATABASE_URL", "mysql://ada:hunter2@db/papers", "postgresql://"),
        ("REDIS_URL", "amqp://ada:hunter2@broker", "redis://"),
        ("PUBLIC_URL", "hunter2.example.org", "https://"),
        ("SLACK_BOT_TOKEN", "xapp-hunter2", "xoxb-"),
        ("SLACK_APP_TOKEN", "xoxb-hunter2", "xapp-"),
        ("SENDGRID_API_KEY", "SG.hunter2…", "Copy it again"),
        ("SENDGRID_API_KEY", '"SG.hunter2', "never closed"),
        ("MAIL_FROM", "hunter2", "one address"),
        ("MAIL_RATE", "hunter2", "a number"),
        ("MAIL_RATE", "1,000", "a number"),
        ("MAIL_RATE", "nan", "must be"),
        ("MAIL_RATE", "inf", "a number"),
        ("LLM_CALLS_PER_HOUR", "1.000", "whole number"),
        ("MAIL_CONCURRENCY", "0", "at least 1"),
        ("TICK_SECONDS", "9999", "at most 3600"),
        ("LOG_FORMAT", "hunter2", "'text' or 'json'"),
        ("TRUSTED_PROXIES", "hunter2", "IP addresses"),
        ("FOLLOWS_FILE", "~hunter2/follows.toml", "home folder"),
    ],
)
def test_a_wrong_value_is_named_with_its_line_and_never_repeated(name, typed, fix):
    message = refusal(f"# Settings\n\nNOTIFIER_{name}={typed}\n")
    assert message.startswith(".env, line 3: ")
    assert f"NOTIFIER_{name}" in message
    assert fix in message
    assert "hunter2" not in message


def test_every_wrong_setting_is_reported_at_once(monkeypatch):
    monkeypatch.setenv("NOTIFIER_KEEP_DAYS", "5")
    assert refusal("NOTIFIER_REDIS_URL=localhost").splitlines() == [
        ".env, line 1: NOTIFIER_REDIS_URL must look like redis://host:6379/0.",
        "NOTIFIER_KEEP_DAYS must be at least 90.",
    ]


def test_any_setting_takes_junk_or_names_itself(monkeypatch):
    for field in Settings.model_fields:
        name = f"NOTIFIER_{field.upper()}"
        for junk in ("hunter2 é", "-1", "/", "[", "http://[hunter2", "x" * 5000, "\u200b"):
            with monkeypatch.context() as patch:
                patch.setenv(name, junk)
                try:
                    message = name if load_settings() else ""
                except InputError as error:
                    message = str(error)
            assert message.startswith(name)
            assert "hunter2" not in message


def test_an_open_quote_cannot_swallow_the_next_setting():
    assert "line 1: a quote in OTHER" in refusal('OTHER="a\nNOTIFIER_MAIL_RATE=2\nMORE=b"\n')


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("NOTIFIER_SMPT_URL=hunter2", "Did you mean NOTIFIER_SMTP_URL?"),
        ("NOTIFER_SMTP_URL=hunter2", "Did you mean NOTIFIER_SMTP_URL?"),
        ("SLACK_BOT_TOKEN=hunter2", "Did you mean NOTIFIER_SLACK_BOT_TOKEN?"),
        ("NOTIFIER_COLOUR=hunter2", "is not a setting"),
        ("hunter2", "is not NAME=value"),
        ("NOTIFIER_ALERT_TO = #hunter2", "Put the value in quotes"),
        ("NOTIFIER_LLM_MODEL=hunter2\nNOTIFIER_LLM_MODEL=b", "set above as well"),
    ],
)
def test_what_is_ignored_gets_a_warning(line, warning):
    [found] = load(line).warnings
    assert warning in found
    assert "hunter2" not in found


def test_a_misspelt_variable_in_the_environment_gets_a_warning(monkeypatch):
    monkeypatch.setenv("NOTIFIER_MAILFROM", "lab@example.org")
    assert load("POSTGRES_PASSWORD=x").warnings == (
        "NOTIFIER_MAILFROM is not a setting, and is ignored. Did you mean NOTIFIER_MAIL_FROM?",
    )


def test_a_file_past_the_limit_is_refused():
    assert "limit" in refusal("#" * 70_000)
    assert "grows too long" in refusal("A=xxxxxxxx\n" + "A=${A}${A}${A}${A}\n" * 30)
