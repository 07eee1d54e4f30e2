"""Judging a run from the stand-ins' ledgers, what each reader is owed, and the faults injected."""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import pairwise

# The most sends in flight for one process. The first is the harness's NOTIFIER_MAIL_CONCURRENCY.
IN_FLIGHT = {"email": 8, "webhook": 16}

BREACHES = (
    "Lost",
    "In two digests",
    "Sent but not owed",
    "Sent after an unsubscribe",
    "Repeats by the Slack bot",
    "Repeats without an unknown outcome",
    "Repeats beyond the sends in flight",
)
AFTER_SILENCE = "Repeats after a provider accepted and did not say so"
AFTER_CRASH = "Repeats after a kill or a database failure"
WORST_CRASH = "Most repeats from one of those, per process and channel"


def missing(readers, ledger):
    """(destination, paper) for all that is owed and has not arrived."""
    got = {(copy.to, paper) for copy in ledger for paper in copy.papers}
    owed = ((r.to, paper) for r in readers if not r.poison for paper in sorted(r.owed))
    return [pair for pair in owed if pair not in got]


def judge(readers, ledger, unanswered, events):
    """The cases of each breach, and counts of the repeats that the promise allows."""
    by_name = {reader.to: reader for reader in readers}
    breaches = {name: [] for name in BREACHES} | {"Lost": missing(readers, ledger)}
    messages = defaultdict(list)
    for copy in ledger:
        messages[copy.to, copy.key].append(copy)
        if (left := by_name[copy.to].left_at) and copy.at > left:
            breaches["Sent after an unsubscribe"].append(copy)

    covered = Counter(
        (to, paper) for (to, _), copies in messages.items() for paper in copies[0].papers
    )
    breaches["In two digests"] = [pair for pair, times in covered.items() if times > 1]
    breaches["Sent but not owed"] = [(to, p) for to, p in covered if p not in by_name[to].owed]

    crashes, silences, blamed = _Crashes(events), 0, defaultdict(list)
    for (to, _), copies in messages.items():
        reader = by_name[to]
        for earlier, repeat in pairwise(copies):
            began, sender = crashes.attempt(reader.address, earlier.at)
            if reader.channel == "slack":
                breaches["Repeats by the Slack bot"].append(repeat)
            elif any(began <= at <= earlier.at for at in unanswered.get(to, ())):
                silences += 1
            elif (crash := crashes.cutting_off(sender, began)) and crash < repeat.at:
                blamed[crash, sender["pid"], reader.channel].append(repeat)
            else:
                breaches["Repeats without an unknown outcome"].append(repeat)
    for (*_, channel), repeats in blamed.items():
        breaches["Repeats beyond the sends in flight"] += repeats[IN_FLIGHT[channel] :]
    sizes = [len(repeats) for repeats in blamed.values()]
    allowed = {AFTER_SILENCE: silences, AFTER_CRASH: sum(sizes), WORST_CRASH: max(sizes, default=0)}
    return breaches, allowed


class _Crashes:
    """From the journal: which process made an attempt, and what befell it before it was done."""

    def __init__(self, events):
        self._sends, self._done, self._faults = defaultdict(list), defaultdict(list), []
        for event in sorted(events, key=lambda event: event["at"]):
            if event["event"] == "send":
                self._sends[event["address"]].append(event)
            elif event["event"] == "done":
                self._done[event["pid"]].append(event["at"])
            else:
                self._faults.append(event)

    def attempt(self, address, arrived):
        sends = self._sends[address]
        send = sends[bisect_right(sends, arrived, key=lambda event: event["at"]) - 1]
        return send["at"], send

    def cutting_off(self, sender, began):
        """When the sender was killed or lost its database, if that was within the same stage."""
        done = next((at for at in self._done[sender["pid"]] if at > began), float("inf"))
        for fault in self._faults:
            if fault["event"] == "database failure":
                if fault["began"] < done and began < fault["at"]:
                    return fault["began"]
            else:
                whom = "group" if fault["whom"] == "group" else "pid"
                # The other threads of a process run on between the note and the signal.
                if fault[whom] == sender[whom] and began - 1 < fault["at"] < done:
                    return fault["at"]
        return None
