"""Suggests a time zone for one that does not exist."""

from collections.abc import Collection

from kbc_iac.model.diagnostics import did_you_mean


def time_zone_hint(name: str, zones: Collection[str], otherwise: str) -> str:
    """Corrects a slip, or a city in its own language, which often starts alike: Praha, Warszawa, Lisboa."""
    region, _, city = name.rpartition("/")
    alike = [zone for zone in zones if zone.startswith(f"{region}/{city[:3]}")]
    return did_you_mean(name, zones, f'did you mean "{alike[0]}"?' if len(alike) == 1 else otherwise)
