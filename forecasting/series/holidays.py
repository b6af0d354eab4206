"""A country's days off, working days and feasts, from the `holidays` package."""

import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from dateutil.easter import EASTER_ORTHODOX, easter

from rollcast.forecasting.errors import Refusal

Days = dict[str, list[date]]

# Without a region, the package gives only what the law requires in all of them. That leaves out
# Easter Monday in Britain, Thanksgiving in Canada and Carnival in Brazil.
_AS_KEPT: dict[str, dict[str, Any]] = {
    "GB": {"subdiv": "ENG"},
    "CA": {"categories": ("public", "government")},
}
_KEPT_IN_EVERY_REGION: dict[str, dict[str, Any]] = {"BR": {"categories": ("public", "optional")}}
# Feasts that follow the moon count where they are a day off, on the country's own dates.
_LUNAR_FEASTS = {
    "Lunar New Year": r"(Chinese|Lunar|Korean) New Year$|Spring Festival$",
    "Eid al-Fitr": r"Eid[ -](al|ul|el)-Fitr",
    "Diwali": r"(Diwali|Deepavali)( Festival Day)?$",
}
_SAME_FEAST = timedelta(days=10)


def calendar_of(place: str, years: range, *, observed: bool = True) -> Any:
    """`place` is a country such as GB, or a region such as AU-NSW, in any letter case."""
    import holidays

    country, _, region = (part.strip() for part in place.partition("-"))
    try:
        if country.upper() not in holidays.list_supported_countries():
            raise NotImplementedError
        whole = holidays.country_holidays(country.upper())
        regions = {r.casefold(): r for r in (*whole.subdivisions, *whole.subdivisions_aliases)}
        options = _KEPT_IN_EVERY_REGION.get(whole.country, {}) | (
            {"subdiv": regions.get(region.casefold(), region)}
            if region
            else _AS_KEPT.get(whole.country, {})
        )
        return holidays.country_holidays(
            whole.country, years=years, observed=observed, language="en_US", **options
        )
    except NotImplementedError:
        raise Refusal(
            f"There is no holiday calendar for {place!r}. Give an ISO 3166 code, such as US, GB or "
            "AU-NSW, or the name of a key column that holds such codes."
        ) from None


def days_off(place: str, years: range, *, observed: bool) -> Days:
    """Each holiday's dates. With `observed`, a day off in its stead counts as the holiday."""
    calendar, named = calendar_of(place, years, observed=observed), defaultdict(list)
    for day in sorted(calendar):
        for name in {re.sub(r" \(.*\)", "", name) for name in calendar.get_list(day)}:
            named[name].append(day)
    return dict(sorted(named.items()))


def feasts(place: str | None, years: range) -> Days:
    """The days around which trade changes for weeks."""
    named = days_off(place, years, observed=False) if place else {}
    found = {
        "Christmas": [date(year, 12, 25) for year in years],
        "Black Friday": [_black_friday(year) for year in years],
        "Easter": _easter_as_kept(named, years),
    }
    for feast, pattern in _LUNAR_FEASTS.items():
        # The shortest name is the feast's own. Others are of its eve, or of more days off.
        days = named.get(min(filter(re.compile(pattern).match, named), key=len, default=""), [])
        before = [date.min, *days]
        if firsts := [
            day for day, last in zip(days, before, strict=False) if day - last > _SAME_FEAST
        ]:
            found[feast] = firsts
    return found


def _black_friday(year: int) -> date:
    """The day after November's fourth Thursday."""
    earliest = date(year, 11, 23)
    return earliest + timedelta(days=(4 - earliest.weekday()) % 7)


def _easter_as_kept(named: Days, years: range) -> list[date]:
    """Western or Orthodox, whichever has more of the country's days off around it."""
    off = {day for days in named.values() for day in days}
    return max(
        ([easter(year) for year in years], [easter(year, EASTER_ORTHODOX) for year in years]),
        key=lambda days: sum(day + timedelta(days=k) in off for day in days for k in (-2, 0, 1)),
    )
