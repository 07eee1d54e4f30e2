"""The judge itself, on ledgers small enough to check by eye."""

import pytest

from tests.faults.cast import Reader
from tests.faults.providers import Copy
from tests.faults.verdict import AFTER_CRASH, AFTER_SILENCE, IN_FLIGHT, judge


def reader(to="a", channel="email", **fields):
    return Reader(channel, to, to, {}, owed={"p1"}, **fields)


def copy(at, key="k", papers=("p1",), to="a"):
    return Copy("smtp", to, key, papers, at)


def event(name, at, pid=1, **fields):
    return {"event": name, "at": at, "pid": pid, "group": pid, **fields}


def verdict(copies, *events, readers=None, unanswered=None):
    """Process 1 sends each copy, just before it arrives."""
    sends = [event("send", c.at - 0.1, address=c.to) for c in copies]
    breaches, allowed = judge(readers or [reader()], copies, unanswered or {}, [*sends, *events])
    return {
        name: n for name, n in ({k: len(v) for k, v in breaches.items()} | allowed).items() if n
    }


KILL = event("kill", 15, whom="process")


@pytest.mark.parametrize(
    ("copies", "breach"),
    [
        ([], "Lost"),
        ([copy(10), copy(20, key="another")], "In two digests"),
        ([copy(10, papers=("p1", "p2"))], "Sent but not owed"),
    ],
)
def test_no_crash_excuses_a_wrong_set_of_papers(copies, breach):
    assert verdict(copies, KILL) == {breach: 1}


@pytest.mark.parametrize(
    "events",
    [
        [],
        [event("kill", 15, pid=2, whom="group")],
        [event("kill", 25, whom="process")],
        [event("done", 12), KILL],
        [event("database failure", 5, began=4)],
    ],
)
def test_a_repeat_is_not_excused_by_a_fault_that_missed_its_send(events):
    assert verdict([copy(10), copy(20)], *events) == {"Repeats without an unknown outcome": 1}


def test_one_unanswered_send_excuses_one_repeat():
    found = verdict([copy(10), copy(20), copy(30)], unanswered={"a": [10]})
    assert found == {AFTER_SILENCE: 1, "Repeats without an unknown outcome": 1}


def test_a_kill_excuses_no_more_repeats_than_there_can_be_sends_in_flight():
    names = [f"r{n}" for n in range(IN_FLIGHT["email"] + 2)]
    copies = [copy(at, to=to) for at in (10, 20) for to in names]
    found = verdict(copies, KILL, readers=[reader(to) for to in names])
    assert (found[AFTER_CRASH], found["Repeats beyond the sends in flight"]) == (len(names), 2)


def test_nothing_excuses_a_repeat_by_the_bot():
    found = verdict([copy(10), copy(20)], KILL, readers=[reader(channel="slack")])
    assert found == {"Repeats by the Slack bot": 1}


def test_a_mail_after_an_unsubscribe_is_a_breach():
    assert verdict([copy(10)], readers=[reader(left_at=5)]) == {"Sent after an unsubscribe": 1}
