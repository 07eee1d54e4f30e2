"""Logs on standard error, as text or JSON lines, with every secret masked."""

import json
import logging
import re
import sys
from datetime import UTC, datetime
from urllib.parse import unquote

from pydantic import SecretStr

from notifier.settings import Settings

_MASK = "***"
_SECRET_SHAPES = re.compile(
    r"(?<=://)[^/\s:@]*:[^\s]*(?=@)"  # a URL's user and password
    r"|(?<=[?&]password=)[^\s&]+"
    r"|(?<=hooks\.slack\.com/)\S+"
    r"|\b(?:xox[a-z]|xapp)-[\w-]+|\bSG\.[\w.-]{16,}"
    r"|\b1\.[0-9a-f]+\.[\w.-]+\.[\w-]{43}"  # a signed link's token
)
_CONTROL = dict.fromkeys({*range(32), *range(127, 160), 0x2028, 0x2029} - {9, 10}, " ")
# At debug level these log whole requests, with keys, addresses and message text.
_TALKATIVE = ("python_http_client", "slack_sdk", "slack_bolt", "urllib3", "filelock", "arxiv")
_CHATTY = ("alembic", "celery.app.trace", "celery.worker.strategy", "celery.beat")
_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime", "color_message", "data"}


class Formatter(logging.Formatter):
    """Fields given as `extra` become JSON keys, or `key=value` pairs."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._json = settings.log_format == "json"
        values = [v.get_secret_value() for v in vars(settings).values() if isinstance(v, SecretStr)]
        passwords = [m[1] for v in values if (m := re.search(r"://[^/:@]*:(.+)@", v))]
        keys = [value for value in values if "://" not in value]
        known = {*keys, *passwords, *map(unquote, passwords)}
        # Masking a very short one wherever it occurs would mangle the log and give it away.
        self._secrets = sorted((s for s in known if len(s) >= 6), key=len, reverse=True)

    def mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _MASK)
        return _SECRET_SHAPES.sub(_MASK, text)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        message = self.mask(record.getMessage())
        fields = {
            key: value if isinstance(value, int | float) else self.mask(str(value))
            for key, value in vars(record).items()
            if key not in _STANDARD
        }
        trace = self.mask(self.formatException(record.exc_info)) if record.exc_info else ""
        level = record.levelname.lower()
        if self._json:
            entry = {"time": time, "level": level, "logger": record.name, "message": message}
            others = {key: value for key, value in fields.items() if key not in entry}
            return json.dumps(entry | others | ({"exception": trace} if trace else {}))
        pairs = "".join(f" {key}={value}" for key, value in fields.items())
        # Further lines are indented, so that text from outside cannot pass for an entry.
        text = f"{time} {level:<7} {message}{pairs}\n{trace}".translate(_CONTROL)
        return text.rstrip().replace("\n", "\n    ")


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    for name in _TALKATIVE + (() if settings.log_level == "debug" else _CHATTY):
        logging.getLogger(name).setLevel(logging.WARNING)
