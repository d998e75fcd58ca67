"""Reads the buckets."""

from kbc_iac.engine.fetch import FetchRequest
from kbc_iac.keboola.buckets import SPECIFIC_PROJECTS, Bucket
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.storage_objects import values_of
from kbc_iac.kinds.bucket.content import LINK, NAME, SHARE, BucketContent
from kbc_iac.kinds.storage.content import DESCRIPTION, Settings
from kbc_iac.kinds.storage.file_form import text_or_none
from kbc_iac.kinds.storage.live import USER, LiveStorage, read_listing, read_live, user_metadata
from kbc_iac.model.storage_ids import DESCRIPTION_KEY


def fetch(session: Session, request: FetchRequest) -> LiveStorage[BucketContent]:
    buckets = request.shared(read_listing, session).buckets.values()
    return read_live(session, request, session.buckets, buckets, BucketContent, settings_of, _lacks_audience)


def settings_of(bucket: Bucket) -> Settings:
    if bucket.link:  # the rest is its source's
        return {NAME: bucket.display_name or None, LINK: bucket.link}
    description = text_or_none(values_of(USER, bucket.metadata).get(DESCRIPTION_KEY))
    metadata = user_metadata(bucket.metadata)
    return {NAME: bucket.display_name or None, DESCRIPTION: description, **metadata, SHARE: bucket.share}


def _lacks_audience(bucket: Bucket, record: object) -> bool:
    return bucket.sharing == SPECIFIC_PROJECTS and bucket.sharing_parameters is None
