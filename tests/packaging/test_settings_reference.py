import os
import re
import shutil
from pathlib import Path

import pytest

from notifier.settings import Settings, load_settings
from tests.processes import ROOT

NAMES = sorted(name.upper() for name in Settings.model_fields)


@pytest.mark.parametrize(
    ("file", "entry"),
    [(".env.example", r"^# NOTIFIER_(\w+)="), ("docs/settings.md", r"^\| `([A-Z_]+)` \|")],
)
def test_every_setting_is_listed_once(file, entry):
    assert sorted(re.findall(entry, (ROOT / file).read_text("utf-8"), re.MULTILINE)) == NAMES


def test_the_example_sets_nothing_as_it_is_and_loads_uncommented(monkeypatch):
    for name in [name for name in os.environ if name.startswith("NOTIFIER_")]:
        monkeypatch.delenv(name)
    env = Path(shutil.copy(ROOT / ".env.example", ".env"))
    as_it_is = load_settings()
    assert (as_it_is.model_fields_set, as_it_is.warnings) == (set(), ())

    env.write_text(re.sub(r"(?m)^# (?=[A-Z_]+=)", "", env.read_text()))
    uncommented = load_settings()
    assert uncommented.warnings == ()
    assert (uncommented.keep_days, uncommented.archives) == (365, ("cs", "stat.ML"))
