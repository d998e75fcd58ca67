"""Switches for Keboola behaviours that no public source describes. kbc-iac must work with either value of each."""

from dataclasses import asdict, dataclass
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Quirks:
    # Listing all configurations of a branch
    listing_has_rows_sort_order: bool = True
    listing_rows_follow_order: bool = True  # otherwise by id
    listing_oldest_first: bool = True  # otherwise newest first

    # Reusing an id: a new configuration "takes over" a trashed one, or a new row has the id of a deleted row
    takeover_keeps_metadata: bool = True
    takeover_keeps_state: bool = False
    reused_row_inherits_state: bool = False

    # Updates
    empty_sort_order_resets: bool = False  # otherwise `rowsSortOrder: []` is refused, as it omits rows
    change_description_makes_version: bool = False  # even if nothing else changes

    # How Storage changes the JSON in `configuration` and `state`
    key_order_kept: bool = True
    whole_floats_become_integers: bool = False
    empty_body_is_list: bool = False
    native_body_loses_empty_objects: bool = True  # `{}` becomes `[]` unless the body is sent as JSON text

    # Metadata
    search_lists_configs_without_metadata: bool = True
    empty_metadata_value_allowed: bool = False
    copy_has_metadata: bool = False
    folder_is_field: bool = False

    # The Scheduler
    disabled_schedule_stays_listed: bool = True
    schedule_refresh_keeps_id: bool = True

    # Token verification
    verify_repeats_token: bool = True
    owner_id_is_string: bool = False

    @classmethod
    def opposite(cls) -> Self:
        """Returns a `Quirks` in which every switch is the opposite of its default."""
        return cls(**{name: not value for name, value in asdict(cls()).items()})
