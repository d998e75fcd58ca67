"""Describes what a token is allowed to do. The token itself, which Keboola's reply can include, is never kept."""

from kbc_iac.keboola.replies import Flag, Many, Maybe, Reply, Text


class _Owner(Reply):
    id: str
    name: Text = ""
    features: Many[str] = ()
    default_backend: Text = ""


class _Admin(Reply):
    role: str | None = None
    is_organization_member: Flag = False


class Token(Reply):
    id: str = ""
    expires: str | None = None
    description: str | None = None
    is_master_token: Flag = False
    can_manage_buckets: Flag = False
    can_manage_protected_default_branch: Flag = False
    can_purge_trash: bool | None = None
    owner: _Owner
    admin: Maybe[_Admin] = None  # set only for a user's personal token
    is_programmatic: bool = False  # whether the token starts with `kbc_pat_` or `kbc_at_`; not in the reply

    @property
    def role(self) -> str:
        """Returns the role of the user who owns the token. A master token with no role counts as "admin"."""
        return (self.admin and self.admin.role) or ("admin" if self.is_master_token else "none")

    @property
    def sees_everything(self) -> bool:
        """Whether the token sees every component. If not, Keboola leaves the rest out of listings without warning."""
        return self.can_manage_buckets or self.role == "readOnly"

    @property
    def is_project_protected(self) -> bool:
        return "protected-default-branch" in self.owner.features

    @property
    def scheduling_roles(self) -> tuple[str, ...]:
        return ("productionManager",) if self.is_project_protected else ("admin", "share")

    @property
    def may_schedule(self) -> bool:
        return self.role in self.scheduling_roles

    @property
    def may_share(self) -> bool:
        if self.is_project_protected:
            return self.role == "productionManager"
        is_member = self.admin is not None and self.admin.is_organization_member
        return self.role == "share" or (is_member and self.role != "readOnly")

    @property
    def is_writing_user(self) -> bool:
        """Whether the token is a user's who may write to production, as notifications and the vault need."""
        if self.is_project_protected:
            return self.role == "productionManager"
        return self.role not in ("none", "readOnly")
