"""The settings of a bucket, and how a plan shows them."""

from dataclasses import dataclass, replace
from typing import Self

from kbc_iac.engine.kind_display import Display
from kbc_iac.kinds.storage.content import SettingPath, Settings, StorageContent
from kbc_iac.model.content import ResourceKey

NAME: SettingPath = ("name",)  # the display name
SHARE: SettingPath = ("share",)
LINK: SettingPath = ("link",)


@dataclass(frozen=True)
class BucketContent(StorageContent):
    fields = ("name", "description", "metadata", "share", "link")
    source_path = LINK

    @classmethod
    def of(cls, key: ResourceKey, settings: Settings) -> Self:
        return replace(super().of(key, settings), name=settings.get(NAME) or default_name(key.id))

    @property
    def stage(self) -> str:
        return self.key.id.partition(".")[0]


class BucketDisplay(Display):
    noun = "bucket"


def default_name(bucket_id: str) -> str:
    """Returns the display name that a bucket has unless it is given one: `sales` for `in.c-sales`."""
    return bucket_id.partition(".")[2].removeprefix("c-")


def has_default_name(bucket: BucketContent) -> bool:
    return bucket.settings.get(NAME, "").removeprefix("c-") in ("", default_name(bucket.key.id))
