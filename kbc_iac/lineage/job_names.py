"""What to call a job in a message."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kbc_iac.lineage.jobs import Job
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonPath
from kbc_iac.syntax.printable_text import short_list


@dataclass(frozen=True)
class JobNames:
    resources: Mapping[ResourceKey, Resource]  # those that the files define
    addresses: Mapping[ResourceKey, Address]  # of all that are managed, with or without a file

    def address(self, job: Job) -> str | None:
        """Returns an address such as `config.reports.rows.daily`, or None if the job is not managed."""
        address, resource = self.addresses.get(job.key), self.resources.get(job.key)
        group = {"job": "rows", "task": "tasks"}.get(job.id.kind)
        if address is None or group is None or job.id.part is None:
            return address and str(address)
        keys = resource.item_keys.get(group, {}) if resource else {}
        return str(address.part(group, keys.get(job.id.part, job.id.part)))

    def name(self, job: Job) -> str:
        name = self.address(job) or "/".join(filter(None, [str(job.key), job.row]))
        return f"the trigger of {name}" if job.id.kind == "trigger" else name

    def listed(self, jobs: Iterable[Job]) -> str:
        return short_list(sorted(set(map(self.name, jobs))), 5)

    def place(self, job: Job, path: JsonPath) -> Place | None:
        resource = self.resources.get(job.key)
        return resource.place(path) if resource and resource.file else None
