"""The short run: every episode of the long one, with fewer subscribers and kills."""

import pytest

from tests.faults import episodes
from tests.faults.installs import Fleet, OneProcess
from tests.faults.launcher import Launcher
from tests.faults.trial import run


@pytest.fixture(scope="module")
def launcher():
    with Launcher() as started:
        yield started


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("kind", [OneProcess, Fleet])
def test_nothing_is_lost_or_repeated_under_faults(launcher, kind):
    report = run(launcher, kind, episodes.all_for(kind), subscribers=60, kills=3, seed=1)
    assert not report.failures
    if report.skipped:
        pytest.skip(" ".join(["All else passed.", *report.skipped]))


@pytest.mark.parametrize(("part", "sign"), episodes.SABOTAGES.items())
def test_the_harness_fails_when_a_safeguard_is_removed(launcher, part, sign):
    options = {"subscribers": 60, "kills": 0, "seed": 1, "sabotage": part}
    assert run(launcher, OneProcess, episodes.SABOTAGED, **options).breaches[sign]
