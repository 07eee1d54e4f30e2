"""Time zones as people name them."""

import re
import unicodedata
from functools import cache, lru_cache
from zoneinfo import available_timezones

from notifier.errors import InputError
from notifier.typed import closest, keyword, quoted

_REGIONS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Pacific/")
# Only ever suggested: an abbreviation can stand for several zones.
_LIKELY = {
    key: zone
    for zone, keys in {
        "America/Los_Angeles": "pst pdt pt pacific",
        "America/Denver": "mdt mt mountain",
        "America/Chicago": "cst cdt ct central",
        "America/New_York": "edt et eastern",
        "Europe/London": "bst uk",
        "Europe/Berlin": "cest",
        "Asia/Kolkata": "ist india",
        "Asia/Shanghai": "beijing china",
        "Asia/Tokyo": "jst",
        "Asia/Seoul": "kst",
        "Australia/Sydney": "aest aedt",
    }.items()
    for key in keys.split()
}


@lru_cache(maxsize=1024)
def resolve_timezone(text: str) -> str:
    """The IANA name for "europe/berlin", "New York" or "UTC+2"."""
    key = _key(text[:100])
    if offset := re.fullmatch(r"(?:utc|gmt)([+-])0?([0-9]{1,2})(?::?00)?", key):
        # IANA's fixed zones carry the opposite sign: UTC+2 is Etc/GMT-2.
        key = f"etc/gmt{'-' if offset[1] == '+' else '+'}{offset[2]}"
    zones = _zones()
    if key in zones:
        return zones[key]
    city = key.rpartition("/")[2]
    meant = _LIKELY.get(city) or zones.get(city)
    # The nearest name to an offset would be another offset, and so a wrong one.
    if not meant and not re.search("[0-9]", key):
        meant = zones.get(closest(key, zones, 0.8) or "")
    fix = f'Did you mean "{meant}"?' if meant else 'Write one like "Europe/Berlin" or "UTC".'
    raise InputError(f"{quoted(text)} is not a time zone. {fix}")


def _key(text: str) -> str:
    plain = unicodedata.normalize("NFKD", keyword(text)).replace("−", "-")
    return re.sub("[ _\u0300-\u036f]", "", plain).replace("\\", "/")


@cache
def _zones() -> dict[str, str]:
    # "localtime" is whatever one machine is set to, which differs across a fleet.
    names = sorted(available_timezones() - {"localtime", "Factory"})
    cities = {_key(name.rpartition("/")[2]): name for name in names if name.startswith(_REGIONS)}
    return cities | {_key(name): name for name in names}
