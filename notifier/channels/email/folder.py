"""Mail as files, for an install with no mail service."""

import re
from pathlib import Path
from uuid import uuid4

from notifier.channels.email.letter import Letter
from notifier.digests.outcome import Outcome, Result

_UNSAFE = re.compile(r"[^A-Za-z0-9@._+-]")


class FolderTransport:
    concurrency = 2
    rate: float | None = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def describe(self) -> str:
        return (
            f"the folder {self.folder} (set NOTIFIER_SMTP_URL or NOTIFIER_SENDGRID_API_KEY to send)"
        )

    def send(self, letter: Letter) -> Outcome:
        stem = f"{letter.date:%Y-%m-%d}-{_UNSAFE.sub('_', letter.to)[:100]}-{letter.key}"
        page = self.folder / f"{stem}.html"
        try:
            self._write(page, letter.mail.html.encode())
            self._write(page.with_suffix(".eml"), letter.as_bytes())
        except OSError as error:
            return self._unwritable(error)
        return Outcome(Result.SENT, provider_id=str(page))

    def check(self, letter: Letter) -> Outcome | None:
        probe = self.folder / f".{uuid4().hex}"
        try:
            self._write(probe, b"probe")
            probe.unlink()
        except OSError as error:
            return self._unwritable(error)
        return None

    def close(self) -> None:
        """Nothing stays open."""

    def _write(self, path: Path, data: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f".{uuid4().hex}.tmp"
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _unwritable(self, error: OSError) -> Outcome:
        return Outcome(
            Result.BLOCKED,
            f"Cannot write to {self.folder}: {error.strerror}. Check NOTIFIER_DATA_DIR.",
        )
