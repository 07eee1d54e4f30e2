"""Replies are model-written, in the manner of common servers."""

import pytest

from notifier.channels.email.smtp_replies import Step, classify
from notifier.digests.outcome import Result

REPLIES = {
    (Step.RECIPIENT, Result.REFUSED): [
        "550 5.1.1 <a@example.org>: Recipient address rejected: User unknown in relay table",
        "550 5.1.1 The email account that you tried to reach does not exist. Please verify it",
        "550 5.2.1 The email account that you tried to reach is disabled",
        "550 5.4.1 Recipient address rejected: Access denied",
        "550 <relay-sender@example.org> mailbox unavailable",
        "550 Unrouteable address",
        "501 5.1.3 Bad recipient address syntax",
        "553 Mailbox name not allowed",
        "554 No such user here",
    ],
    (Step.RECIPIENT, Result.BLOCKED): [
        "554 5.7.1 <a@example.org>: Relay access denied",
        "554 5.7.1 <a@example.org>: Recipient address rejected: Access denied",
        "550 relay not permitted",
        "553 sorry, that domain isn't in my list of allowed rcpthosts",
        "530 Authentication required",
        "550 5.1.0 <b@example.org>: Sender address rejected: User unknown in local table",
        "550 5.4.5 Daily user sending limit exceeded",
        "550 Your account is over quota",
        "550 Quota exceeded",
        "550 Rejected by local policy",
        "554 Client host [10.5.1.1] blocked",
    ],
    (Step.RECIPIENT, Result.RETRY): [
        "450 4.1.1 User unknown",
        "552 5.2.2 Over quota",
        "550 Mailbox is full",
        "554 Transaction failed",
    ],
    (Step.MESSAGE, Result.BLOCKED): [
        "554 Message rejected: Email address is not verified",
        "550 5.4.5 Daily sending quota exceeded",
        "554 5.2.2 SubmissionQuotaExceededException",
        "550 5.7.26 Unauthenticated email is not accepted",
    ],
    (Step.MESSAGE, Result.REJECTED): ["554 5.7.1 Rejected as spam", "554 5.6.0 Malformed"],
    (Step.LOGIN, Result.BLOCKED): ["451 Authentication failed: Maximum credits exceeded"],
    (Step.LOGIN, Result.RETRY): ["454 4.7.0 Temporary authentication failure"],
}


@pytest.mark.parametrize(
    ("step", "result", "reply"), [(*key, reply) for key, some in REPLIES.items() for reply in some]
)
def test_a_subscriber_is_blamed_only_for_their_own_address(step, result, reply):
    assert classify(step, int(reply[:3]), reply[4:]) is result
