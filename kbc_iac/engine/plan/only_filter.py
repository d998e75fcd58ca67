"""Which resources `--only` selects."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from kbc_iac.engine.plan.before_and_after import BeforeAndAfter
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, InstanceName, did_you_mean, fatal


def select(
    globs: Sequence[str], candidates: Mapping[ResourceKey, tuple[Address, Content]]
) -> set[ResourceKey]:
    """Returns the candidates that match a glob, along with their parts, such as a flow's schedules."""
    selected: set[ResourceKey] = set()
    for glob in globs:
        matched = {key for key, (address, content) in candidates.items() if matches(glob, address, content)}
        if not matched:
            addresses = [address for address, _ in candidates.values()]
            otherwise = (
                "give an address, a name, component/id, a Storage id or folder:NAME; "
                "pull imports tables only with --storage, and vault variables only with --vault"
            )
            hint = did_you_mean(glob, addresses, otherwise)
            raise fatal("nothing-selected", f'--only "{glob}" matches nothing', hint)
        selected |= matched
    roots = {candidates[key][0] for key in selected}
    return selected | {key for key, (address, _) in candidates.items() if address.root in roots}


def with_instances(globs: Sequence[str], resources: Collection[Resource]) -> list[str]:
    """Replaces each glob for instances of modules, such as `module.shop`, with the addresses of their resources."""
    return [address for glob in globs for address in _made_by(glob, resources) or [glob]]


def _made_by(glob: str, resources: Collection[Resource]) -> list[str]:
    if not glob.startswith(f"{MODULE}."):
        return []
    in_modules = ((resource.address, resource.instance) for resource in resources if resource.instance)
    return [
        address
        for address, instance in in_modules
        if any(fnmatchcase(name, glob) for name in (instance.address, *instance.inside))
    ]


def select_with_link_targets(globs: Sequence[str], project: BeforeAndAfter) -> set[ResourceKey]:
    """Returns the resources that `--only` matches, plus any that they link to and that Keboola does not have yet."""
    in_files = project.desired.contents()
    gone = {key: item.content for rules in project.rules.values() for key, item in rules.live.gone.items()}
    resources = project.desired.resources
    contents = {**gone, **project.before, **{key: resource.content for key, resource in resources.items()}}
    globs = with_instances(globs, resources.values())
    selected = select(globs, {key: (address, contents[key]) for key, address in project.addresses.items()})
    unvisited = list(selected & in_files.keys())
    while unvisited:
        for link in project.links(in_files[unvisited.pop()], in_files):
            is_missing = link.target in in_files and not link.resolves_in(project.before)
            if is_missing and link.target not in selected:
                selected.add(link.target)
                unvisited.append(link.target)
    return selected


def about_selected(
    diagnostics: Iterable[Diagnostic], desired: Desired, selected: Collection[ResourceKey]
) -> list[Diagnostic]:
    """Drops the diagnostics in files and instances that no selected resource uses."""
    own: set[str | InstanceName] = set()
    others: set[str | InstanceName] = set()
    for key, resource in desired.resources.items():
        sources = own if key in selected else others
        sources.update([resource.instance] if resource.instance else resource.files())
    hidden = others - own
    return [
        diagnostic for diagnostic in diagnostics if (diagnostic.instance or diagnostic.file) not in hidden
    ]


def matches(glob: str, address: Address, content: Content) -> bool:
    # Many real names start with `[`, which a glob would read as a set of characters.
    pattern = glob.replace("[", "[[]")
    names = (address, address.root, *content.search_names)
    return any(name == glob or fnmatchcase(name, pattern) for name in names)
