import base64
import json
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from sendgrid.helpers.eventwebhook import EventWebhook, EventWebhookHeader

from tests.standins.mail import Fault
from tests.web.site import TOPIC, link
from tests.world import ADA, DECODING

KEY = ec.generate_private_key(ec.SECP256R1())
PUBLIC = base64.b64encode(
    KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
).decode()
BOUNCE = {"event": "bounce", "type": "bounce", "email": "Ada@example.org", "sg_event_id": "b1"}


def signed(body, when, key=KEY):
    timestamp = str(int(when.timestamp()))
    signature = base64.b64encode(key.sign(timestamp.encode() + body, ec.ECDSA(SHA256()))).decode()
    return {EventWebhookHeader.SIGNATURE: signature, EventWebhookHeader.TIMESTAMP: timestamp}


def post(site, *events):
    body = json.dumps(events).encode()
    site.http.post(
        "/sendgrid/events", content=body, headers=signed(body, site.now)
    ).raise_for_status()


@pytest.fixture(params=["sqlite"])
def site(request, open_site, sendgrid):
    database = {}
    if request.param == "postgres":
        database["database_url"] = request.getfixturevalue("postgres").new_database()
    site = open_site(
        smtp_url=None,
        sendgrid_api_key=sendgrid.key,
        sendgrid_host=sendgrid.url,
        sendgrid_webhook_key=PUBLIC,
        **database,
    )
    site.world.mailbox = sendgrid
    site.world.follows({"email": ADA, "topics": [DECODING]})
    return site


def delivery(mail):
    return mail.body["personalizations"][0]["custom_args"]


def test_only_a_fresh_batch_signed_as_the_sdk_expects_is_believed(site):
    site.world.tick()
    body = json.dumps([BOUNCE]).encode()
    good = signed(body, site.now)
    assert EventWebhook(PUBLIC).verify_signature(body.decode(), *good.values())
    for headers in (
        {},
        signed(b"[]", site.now),
        signed(body, site.now, ec.generate_private_key(ec.SECP256R1())),
        signed(body, site.now - timedelta(days=8)),
        good | {EventWebhookHeader.SIGNATURE: "not base64"},
    ):
        assert site.http.post("/sendgrid/events", content=body, headers=headers).status_code == 403
    assert site.world.subscriber().status == "active"
    assert site.http.post("/sendgrid/events", content=body, headers=good).status_code == 200
    assert site.world.subscriber().status == "refused"


@pytest.mark.parametrize(("key", "status"), [(None, 403), ("bm8ga2V5", 503)])
def test_without_a_usable_key_the_setting_is_named(open_site, key, status):
    response = open_site(sendgrid_webhook_key=key).http.post("/sendgrid/events", json=[BOUNCE])
    assert response.status_code == status
    assert "NOTIFIER_SENDGRID_WEBHOOK_KEY" in response.text


@pytest.mark.parametrize(
    "event",
    [
        BOUNCE,
        {"event": "spamreport", "email": ADA},
        {"event": "dropped", "reason": "Bounced Address", "email": ADA},
    ],
)
def test_a_hard_bounce_or_a_complaint_stops_digests_and_confirmations(site, event):
    assert site.world.sent()
    post(site, 7, {"event": ["?"], "email": None}, event)
    site.world.announce(DECODING, "2026-07-22")
    site.submit(TOPIC, "Follow", email=ADA)
    assert site.world.sent(days=7) == {}


def test_a_block_is_shown_and_stops_nothing(site):
    site.world.tick()
    digest = site.mail()
    post(site, BOUNCE | delivery(digest) | {"type": "blocked", "reason": "Mailbox full"})
    post(site, {"event": "processed"} | delivery(digest))
    assert "Mailbox full" in site.get(link(digest, "manage")).text
    fresh = site.world.announce(DECODING, "2026-07-22")
    assert site.world.sent(days=7) == {ADA: fresh}


@pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)
def test_a_repeated_bounce_does_not_undo_a_resume(site):
    site.world.tick()
    digest = site.mail()
    post(site, BOUNCE | delivery(digest))
    site.submit(link(digest, "manage"), "Resume")
    post(site, BOUNCE | delivery(digest))
    assert site.world.sent(minutes=1) == {ADA: site.recent}


@pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)
def test_an_event_settles_an_unknown_outcome(site, sendgrid):
    sendgrid.script(Fault.ACCEPT_THEN_DROP)
    assert site.world.tick().delivery.failed == 1
    post(site, {"event": "processed", "email": ADA} | delivery(site.mail()))
    assert site.world.sent(hours=3) == {}
    assert [row.state for row in site.rows("outbox")] == ["sent"]
