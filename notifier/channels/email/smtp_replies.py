"""What an SMTP server's refusal means, and whose problem it is."""

import re
from enum import StrEnum

from notifier.digests.outcome import Result


class Step(StrEnum):
    CONNECT = "the connection"
    LOGIN = "the login"
    SENDER = "the sender"
    RECIPIENT = "the recipient"
    MESSAGE = "the message"


_STATUS = re.compile(r"(?<![\d.])5\.(\d{1,3}\.\d{1,3})(?!\.?\d)")  # RFC 3463
_NAMES = re.compile(r"\S+@\S+|https?://\S+")  # relay@example.org says nothing about relaying
_NO_SUCH_ADDRESS = {"1.1", "1.2", "1.3", "1.6", "1.10", "2.1"}
_BAD_SENDER = {"1.7", "1.8", "4.5"}  # Gmail's 5.4.5 is its daily sending limit
_SENDER = re.compile(r"sender|\bfrom\b:? ?(?:address|header|domain)|mail from|send as|\bhelo\b")
_QUOTA = re.compile(r"quota|credits|(?:rate|daily|hourly|sending|send) ?limit|too many|throttl")
_FULL = re.compile(
    r"(?:mail|in)box.{0,20}(?:full|quota)|(?:user|recipient) (?:is )?over ?quota|out of storage"
)
_OPERATOR = re.compile(
    r"relay|authenticat|\bauth\b|authori[sz]|\blog ?in\b|starttls|not verified|unverified|verify"
    r"|sandbox|rcpthosts|client host|your (?:ip|account|domain)|\b(?:spf|dkim|dmarc|rbl|dnsbl)\b"
    r"|spamhaus|b(?:lack|lock) ?list|reputation|reverse dns|suspended"
)
_POLICY = re.compile(r"policy|blocked|banned|spam|prohibit|not (?:permitted|allowed)|denied")
_UNKNOWN_USER = re.compile(
    r"(?:user|recipient|mailbox|address) (?:is )?(?:unknown|not found|does not exist|disabled)"
    r"|(?:unknown|no such|invalid|bad) (?:user|recipient|mailbox)|unroute?able address"
    r"|mailbox name not allowed"
)
_CONTENT = re.compile(r"content|spam\b|virus|\bsize\b|too (?:large|big)")


def classify(step: Step, code: int, text: str) -> Result:
    words = _NAMES.sub(" ", text.lower())
    if 400 <= code < 500:
        # SendGrid reports a spent quota as a 451 at the login.
        return Result.BLOCKED if step is Step.LOGIN and _QUOTA.search(words) else Result.RETRY
    found = _STATUS.search(words)
    status = found[1] if found else ""
    if step not in (Step.RECIPIENT, Step.MESSAGE) or not 500 <= code < 600:
        return Result.BLOCKED
    if status == "2.2" and "submission" not in words:  # Exchange reuses it for the sender's quota
        return Result.RETRY
    # Postfix holds back its verdict on the sender until RCPT.
    if code in (530, 535, 538) or status in _BAD_SENDER or _SENDER.search(words):
        return Result.BLOCKED
    if _FULL.search(words):
        return Result.RETRY
    if step is Step.RECIPIENT:
        return _at_recipient(code, status, words)
    if _OPERATOR.search(words) or _QUOTA.search(words):
        return Result.BLOCKED
    if _CONTENT.search(words):
        return Result.REJECTED
    return Result.BLOCKED if status.startswith("7.") or _POLICY.search(words) else Result.REJECTED


def _at_recipient(code: int, status: str, words: str) -> Result:
    if status in _NO_SUCH_ADDRESS or _UNKNOWN_USER.search(words):
        return Result.REFUSED
    if status.startswith("7.") or _OPERATOR.search(words) or _QUOTA.search(words):
        return Result.BLOCKED
    if status == "4.1" and "recipient address rejected" in words:  # Exchange's unknown user
        return Result.REFUSED
    if _POLICY.search(words):
        return Result.BLOCKED
    # A subscriber is paused only on evidence, and only these codes speak of the mailbox.
    about_mailbox = code in (550, 551, 553) and not status.startswith(("3.", "5."))
    return Result.REFUSED if about_mailbox else Result.RETRY
