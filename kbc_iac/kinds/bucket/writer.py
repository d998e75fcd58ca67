"""Creates, changes, shares, links and deletes buckets."""

from collections.abc import Iterator, Sequence
from typing import Any

from kbc_iac.keboola.buckets import Bucket, Buckets
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.bucket.check import SHARE_FIRST, not_shared
from kbc_iac.kinds.bucket.content import LINK, NAME, SHARE, BucketContent, default_name
from kbc_iac.kinds.bucket.fetch import settings_of
from kbc_iac.kinds.bucket.rules import projects_cut_off
from kbc_iac.kinds.storage.content import DESCRIPTION, METADATA, Settings, changes_of
from kbc_iac.kinds.storage.writer import ChangeWriter, StorageWriter
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, error, fatal
from kbc_iac.model.plan import Change
from kbc_iac.model.storage_ids import DESCRIPTION_KEY


class _BucketChange(ChangeWriter[BucketContent, Bucket]):
    @staticmethod
    def client_of(session: Session) -> Buckets:
        return session.buckets

    def settings_of(self, reply: Bucket) -> Settings:
        return settings_of(reply)

    def planned(self, changes: Settings) -> Settings:
        return {**changes, NAME: changes[NAME] or default_name(self.id)} if NAME in changes else changes

    def create(self) -> None:
        name, link = self.wanted.settings.get(NAME), self.wanted.settings.get(LINK)
        self._check_is_shared()
        (self.session.buckets_as_user if link else self.session.buckets).create(self.id, name, link)

    def update(self, reply: Bucket, changes: Settings) -> Bucket:
        if LINK in self.todo(reply, changes):
            self._check_is_shared()  # before the old link goes
            reply = self.replace(reply)
        if not (todo := self.todo(reply, changes)):
            return reply
        if NAME in todo:
            self.session.buckets.set_display_name(self.id, todo[NAME], self.has({NAME: todo[NAME]}))
        if DESCRIPTION in todo:  # the bucket's own field for it cannot be changed
            todo[METADATA, DESCRIPTION_KEY] = todo[DESCRIPTION]
        self.update_metadata(reply, todo)
        if SHARE in todo:
            if projects_cut_off([link.project.id for link in reply.linked_by], todo[SHARE]):
                raise self.changed_meanwhile("was linked")
            self.session.buckets_as_user.share(self.id, todo[SHARE], self.has({SHARE: todo[SHARE]}))
        return self.read()

    def delete(self, reply: Bucket) -> None:
        """Keboola refuses this if the bucket has gained a table or a link since the plan."""
        (self.session.buckets_as_user if reply.link else self.session.buckets).delete(reply)

    def _check_is_shared(self) -> None:
        link = self.wanted.settings.get(LINK)
        if link and link not in self.session.buckets_as_user.linkable():
            raise fatal("link-waiting", not_shared(link), SHARE_FIRST)


class BucketWriter(StorageWriter):
    change_writer = _BucketChange

    def obstacles(
        self, session: Session, changes: Sequence[Change[Any]], desired: Desired
    ) -> Iterator[Diagnostic]:
        for change in changes:
            if SHARE in changes_of(change.intent) and not session.user_token.may_share:
                message = (
                    f"cannot change who {change.address} is shared with: "
                    "that needs the token of a member of the organization, or of a user with the role share"
                )
                resource = desired.resources[change.key]
                place = resource.place(SHARE) if resource.file else None
                yield error("cannot-share", message, session.role_hint, place)
