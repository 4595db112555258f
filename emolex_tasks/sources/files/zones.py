"""Time zones as files name them: offsets, abbreviations, and the IANA's and Windows' names."""

import re
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from emolex_tasks.sources.files.opening import BadFile

# Only names with one usual meaning: CST and IST each have three.
_NAMES = {
    "+00:00": "Z UT UTC GMT WET",
    "+01:00": "CET MEZ BST WEST WAT",
    "+02:00": "CEST MESZ EET SAST CAT",
    "+03:00": "EEST MSK EAT",
    "+05:00": "PKT",
    "+07:00": "WIB ICT",
    "+08:00": "HKT SGT AWST 北京时间 中国标准时间",
    "+09:00": "JST KST",
    "+10:00": "AEST",
    "+11:00": "AEDT",
    "+12:00": "NZST",
    "+13:00": "NZDT",
    "-03:00": "BRT ART ADT",
    "-04:00": "EDT",
    "-05:00": "EST CDT",
    "-06:00": "MDT",
    "-07:00": "MST PDT",
    "-08:00": "PST AKDT",
    "-09:00": "AKST",
    "-10:00": "HST",
}
_OFFSETS = {name: offset for offset, names in _NAMES.items() for name in names.split()}
# A spreadsheet saves +0530 as 530.
_OFFSET = re.compile(r"(?:[A-Z]{1,5} ?(?=[+-]))?([+-]?)(0?\d|1[0-4])(?::?([0-5]\d))?")


@lru_cache(1024)
def find_zone(own: str, column: str, default: str) -> str:
    """The zone of a time, as Arrow names it: the one in the time itself, else its zone column's, else `default`.

    >>> find_zone("", "UTC+5:30", "UTC"), find_zone("CST", "", "Asia/Shanghai")
    ('+05:30', 'Asia/Shanghai')
    """
    names = [name.strip() for name in (own, column) if name.strip()]
    if found := next(filter(None, map(_look_up, names)), None):
        return found
    year = datetime.now().year
    abbreviations = {ZoneInfo(default).tzname(datetime(year, month, 1)) for month in (1, 7)}
    if not names or abbreviations.intersection(names):
        return default
    raise BadFile(
        f"the time zone {names[0]!r} is unknown or has several meanings; set timezone in emolex.toml "
        "to the zone with that abbreviation, or write the zone as +05:30 or Asia/Kolkata"
    )


def _look_up(name: str) -> str | None:
    if offset := _OFFSET.fullmatch(name.upper()):
        return f"{offset[1] or '+'}{int(offset[2]):02}:{offset[3] or '00'}"
    if name.upper() in _OFFSETS:
        return _OFFSETS[name.upper()]
    from tzlocal.windows_tz import win_tz

    iana = {zone.lower(): zone for zone in available_timezones()}
    windows = re.sub("Daylight|Summer", "Standard", name).replace("Coordinated Universal Time", "UTC")
    return iana.get(name.lower()) or win_tz.get(windows)
