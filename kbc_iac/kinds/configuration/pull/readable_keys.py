"""Makes keys from Keboola's names, without the words that its UI and its templates add to them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TypeVar

from kbc_iac.engine.pull.safe_unique_names import slug
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey

_Id = TypeVar("_Id")

# A template writes its role, a title, a tag and its instance: "Transformation2: Main [IN-CRM] /V1StGXR8".
_TEMPLATE_NAME = re.compile(
    r"(?:data (?:source|destination|app)|flow|(?P<transformation>transformation) ?[0-9]*):?"
    r"(?P<title>(?<=:)[^\[]*| *)\[(?P<tag>[^\]]+)\](?: +/[\w-]{8})?",
    re.IGNORECASE,
)
_TAG = re.compile(r"\[[^\[\]]*\](?: +/[\w-]{8}$)?")
_GENERATED_NAMES = {
    SCHEDULER: re.compile(r"Scheduler(?: for .*)?|Schedule(?: for [0-9]+)?"),
    VARIABLES: re.compile(r"Variables definition for .*"),
}
_RHYTHMS = {
    "hourly": r"\d+ \* \* \* \*",
    "daily": r"\d+ \d+ \* \* \*",
    "weekdays": r"\d+ \d+ \* \* (1-5|1,2,3,4,5)",
    "weekly": r"\d+ \d+ \* \* \w+",
    "monthly": r"\d+ \d+ \w+ \* \*",
}


def file_keys(configs: Collection[Config]) -> dict[ResourceKey, str]:
    """Suggests a key for the file of each configuration. A flow may have the same key as what it runs."""
    flows = {config.key: config.name for config in configs if config.key.component in FLOWS}
    others = {config.key: _given_name(config) for config in configs if config.key not in flows}
    return keys_from_names(flows) | keys_from_names(others)


def keys_from_names(names: Mapping[_Id, str]) -> dict[_Id, str]:
    """Suggests a key for each name, or "". Tags stay only where they tell names apart, as in "[OLD] Orders"."""
    choices = {item: _without_and_with_tags(name) for item, name in names.items()}
    meanings = defaultdict(set)
    for short, tagged in choices.values():
        meanings[short].add(tagged)
    return {item: short if len(meanings[short]) == 1 else tagged for item, (short, tagged) in choices.items()}


def schedule_key(schedule: Config, owner_name: str) -> str:
    """Suggests a key for a schedule, or "": from the name that a person gave it, or else from how often it runs."""
    key, _ = _without_and_with_tags(_given_name(schedule).removeprefix(f"{owner_name}: "))
    cron = schedule.configuration["schedule"]["cronTab"]
    return key or next((word for word, pattern in _RHYTHMS.items() if re.fullmatch(pattern, cron)), "")


def component_key(component: str) -> str:
    """Returns a component's id without its vendor, such as `ex-db-mysql`."""
    return slug(component.rpartition(".")[2], 32) or "config"


def _given_name(config: Config) -> str:
    """Returns the name that a person gave to a configuration, or "" if Keboola's UI made it up."""
    generated = _GENERATED_NAMES.get(config.key.component)
    return "" if generated and generated.fullmatch(config.name) else config.name


def _without_and_with_tags(name: str) -> tuple[str, str]:
    if parts := _TEMPLATE_NAME.fullmatch(name):
        title, tag = parts["title"], parts["tag"]
        # With no title, only this word tells a transformation from the extractor that has the same tag.
        role = parts["transformation"] or ""
        topic = re.sub("(?i)^(in|out)-", "", tag)
        if slug(title):
            return slug(title), slug(f"{title} {topic}")
        return slug(f"{topic} {role}"), slug(f"{tag} {role}")
    return slug(_TAG.sub(" ", name)) or slug(name), slug(name)
