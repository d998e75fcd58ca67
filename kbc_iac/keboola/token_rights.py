"""What a token may do. The reply that this is read from can repeat the token, so it is not kept."""

from kbc_iac.keboola.replies import Flag, Many, Maybe, Reply, Text


class _Owner(Reply):
    id: str
    name: Text = ""
    features: Many[str] = ()


class _Admin(Reply):
    role: str | None = None


class Token(Reply):
    id: str = ""
    expires: str | None = None
    description: str | None = None
    is_master_token: Flag = False
    can_manage_buckets: Flag = False
    can_manage_protected_default_branch: Flag = False
    can_purge_trash: bool | None = None
    owner: _Owner
    admin: Maybe[_Admin] = None  # only a person's own token has one
    is_programmatic: bool = False  # not from the reply: it starts with `kbc_pat_` or `kbc_at_`

    @property
    def role(self) -> str:
        """A person's token that names no role gets the benefit of the doubt: the service will judge it."""
        return (self.admin and self.admin.role) or ("admin" if self.is_master_token else "none")

    @property
    def sees_everything(self) -> bool:
        """A narrower token gets a listing that is silently cut down to its components."""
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
    def may_subscribe(self) -> bool:
        return (
            self.role == "productionManager"
            if self.is_project_protected
            else self.role not in ("none", "readOnly")
        )
