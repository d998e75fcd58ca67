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
    empty_metadata_value_allowed: bool = False  # also on buckets, tables and columns
    copy_has_metadata: bool = False
    folder_is_field: bool = False
    metadata_id_is_number: bool = False  # on buckets, tables and columns
    link_accepts_metadata: bool = False  # a linked bucket, besides showing its source's

    # The Scheduler
    disabled_schedule_stays_listed: bool = True
    schedule_refresh_keeps_id: bool = True

    # Keboola's converter of legacy flows
    conversion_copies_folder: bool = False
    conversion_repoints_disabled_legacy_flows: bool = True  # their tasks that run a converted flow
    cloned_schedule_keeps_name: bool = True

    # Token verification
    verify_repeats_token: bool = True
    owner_id_is_string: bool = False

    # Storage jobs
    storage_job_works_later: bool = True  # otherwise the work is done before the 202
    refusal_is_failed_job: bool = False  # otherwise a 400, and no job starts

    # Listing buckets and tables: the detail always has these fields
    listing_has_sharing_parameters: bool = True
    listing_has_alias_filter: bool = True
    listing_has_description_flag: bool = True  # `isDescriptionSystemManaged`
    listing_has_column_types: bool = True  # the `KBC.datatype.*` metadata of a typed table

    # Buckets and sharing
    ids_differing_in_case_coexist: bool = False  # of tables too
    forced_bucket_delete_drops_aliases: bool = True  # otherwise an alias in another bucket stops it
    narrowed_share_keeps_links: bool = True
    automation_token_links_specific_projects: bool = True

    # Tables
    empty_table_count_is_null: bool = False  # otherwise `rowsCount` is 0
    untyped_definition_is_empty: bool = False  # `definition` is `[]` until something has a description
    table_create_keeps_dashes: bool = True  # in column names; otherwise they become `_`
    table_create_keeps_descriptions: bool = False
    definition_update_needs_branch: bool = False  # without `/branch/ID` it is a 404
    write_permission_can_alter: bool = True  # and drop; otherwise that takes `manage`
    new_primary_key_replaces_old: bool = False  # otherwise it is refused
    primary_key_order_kept: bool = True  # otherwise it follows the table's columns
    alias_can_gain_filter: bool = False  # if it was made without one

    # Column types
    char_default_length_is_one: bool = True  # otherwise that of VARCHAR
    time_has_default_length: bool = True  # 9; otherwise none is shown
    binary_has_default_length: bool = True  # 8388608; otherwise none is shown
    timestamp_is_ntz: bool = True  # otherwise Snowflake's type TIMESTAMP becomes TIMESTAMP_LTZ
    text_default_is_quoted: bool = True

    # The vault
    vault_create_overwrites: bool = False  # a variable with the same key and attributes; otherwise a 400
    encrypted_flag_encrypts: bool = True  # otherwise the flag is only a label
    empty_attributes_are_list: bool = False
    vault_lists_oldest_first: bool = True  # otherwise newest first
    branch_sees_production_variables: bool = False  # those tied to the default branch
    branch_delete_drops_variables: bool = False

    @classmethod
    def opposite(cls) -> Self:
        """Returns a `Quirks` in which every switch is the opposite of its default."""
        return cls(**{name: not value for name, value in asdict(cls()).items()})
