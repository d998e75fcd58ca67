import tempfile
from math import ceil
from pathlib import Path

import click

from benchmarks.measuring import median
from benchmarks.modules import CONFIGS_PER_INSTANCE, measure_modules, module_files
from benchmarks.projects import pipeline_tables, snapshot
from benchmarks.stack import LATENCY, open_stack
from benchmarks.storage import measure_storage
from benchmarks.tools import Ours, Peer

ALL_JOBS = ["help", "pull", "plan", "change", "create", "sql", "fleet", "wave", "storage", "modules"]
FLEET = 30
CLIENT_SIZE = 100  # the configurations in each project of the fleet
CONFIGS_PER_PIPELINE = 10
PEER_LIMIT = 1000  # kbagent writes one request at a time, so a larger clone takes over half an hour


@click.command()
@click.option(
    "--size", "sizes", multiple=True, type=int, default=[100, 1000, 10_000], help="Configurations. Repeats."
)
@click.option("--job", "jobs", multiple=True, type=click.Choice(ALL_JOBS), default=ALL_JOBS)
@click.option("--runs", default=3, help="How many to take the median of. Creating is run once.")
@click.option(
    "--peer", type=click.Path(exists=True), help="A kbagent to run beside us. It needs port 443 of 127.0.0.2."
)
def main(sizes, jobs, runs, peer):
    """Prints the figures as Markdown tables."""
    click.echo(f"{LATENCY * 1000:.0f} ms added to each request; the median of {runs}.")
    if set(jobs) - {"wave", "storage", "modules"}:
        _measure_configurations(sizes, jobs, runs, peer)
    if "wave" in jobs:
        _measure_wave(runs)
    if "storage" in jobs:
        measure_storage(runs)
    if "modules" in jobs:
        measure_modules(runs)


def _measure_configurations(sizes, jobs, runs, peer):
    click.echo(
        "\n| Configurations | Job | kbc-iac | Memory | Requests | kbagent | Memory | Requests | Times as fast |"
    )
    click.echo("|---:|---|---:|---:|---:|---:|---:|---:|---:|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as name, open_stack(Path(name), *_address(peer)) as stack:
            _measure_size(stack, Path(name), size, jobs, runs, peer if size <= PEER_LIMIT else None)


def _measure_size(stack, folder, size, jobs, runs, peer):
    ours, newcomer = set_up_projects(stack, folder, size)
    theirs = peer and Peer(stack, folder / "peer", ours.configurations(), peer)
    ways_to_do = {
        "help": {"`--help`": ours.help},
        "pull": {"pull": newcomer.pull},
        "plan": {
            "plan, nothing changed": ours.plan,
            "the same, on one core": ours.plan_on_one_core,
            "the same, through the Python API": ours.plan_from_python,
        },
        "change": {"plan and apply of 10 changes": ours.change},
        "create": {"create everything": ours.create},
    }
    for job, ways in ways_to_do.items():
        if job in jobs:
            _compare(size, ways, theirs and getattr(theirs, job), 1 if job == "create" else runs)
    if "sql" in jobs:
        _one_transformation(ours, size, runs)
    if "fleet" in jobs and size == CLIENT_SIZE:
        _plan_fleet(_new_fleet(stack, folder / "fleet"), runs)


def set_up_projects(stack, folder, size):
    """Returns a directory that manages its project, and an empty one whose project holds the same."""
    instances = size // 100
    pipelines = ceil((size - instances * CONFIGS_PER_INSTANCE) / CONFIGS_PER_PIPELINE)
    ours = Ours(stack, folder / "ours", snapshot(pipelines))
    ours.pull()
    ours.write(module_files(instances) | pipeline_tables(pipelines))
    ours.settle()
    newcomer = Ours(stack, folder / "newcomer", ours.configurations())
    newcomer.write(pipeline_tables(pipelines))
    newcomer.apply()
    newcomer.owner = "newcomer"  # so that the tables are someone else's
    return ours, newcomer


def _address(peer):
    return ("127.0.0.2", 443) if peer else ("127.0.0.1", 0)  # kbagent drops a URL's port


def _compare(size, ways, their_way, runs):
    # The tools take turns, so that a slow minute hits both.
    rounds = [[run() for run in (*ways.values(), their_way) if run] for _ in range(runs)]
    costs = [*map(median, zip(*rounds, strict=True))]
    theirs = costs.pop() if their_way else None
    for title, cost in zip(ways, costs, strict=True):
        _row(size, title, cost, theirs)


def _one_transformation(ours, size, runs):
    unchanged, changed = map(median, zip(*((ours.plan(), ours.plan_sql()) for _ in range(runs)), strict=True))
    _row(size, f"plan, one column renamed: {changed.seconds / unchanged.seconds:.2f} times as long", changed)


def _new_fleet(stack, folder):
    ours = Ours(stack, folder, snapshot(CLIENT_SIZE // CONFIGS_PER_PIPELINE))
    ours.pull()
    ours.make_fleet(FLEET)
    return ours


def _plan_fleet(ours, runs):
    for title, pattern in (("plan of 1 project", "client0"), (f"plan of {FLEET} projects", "client*")):
        _row(CLIENT_SIZE, title, median(ours.plan_fleet(pattern) for _ in range(runs)))


def _measure_wave(runs):
    with tempfile.TemporaryDirectory() as name, open_stack(Path(name), *_address(None)) as stack:
        ours = _new_fleet(stack, Path(name, "wave"))
        expected = {"client0": "Apply complete: 1 done", "client*": f"Applied ({FLEET})"}
        rounds = [[ours.change_fleet(*job) for job in expected.items()] for _ in range(runs)]
    one, wave = map(median, zip(*rounds, strict=True))
    click.echo("\n| Job | kbc-iac | Memory | Requests | CPU time |\n|---|---:|---:|---:|---:|")
    ratio = f"{wave.seconds / one.seconds:.2f} times as long"
    for title, cost in (("one change in 1 project", one), (f"in a wave of {FLEET}: {ratio}", wave)):
        click.echo("| " + " | ".join([title, *cost.cells(), f"{cost.cpu_seconds:.2f} s"]) + " |")


def _row(size, title, ours, theirs=None):
    compared = [*theirs.cells(), f"{theirs.seconds / ours.seconds:.1f}"] if theirs else [""] * 4
    click.echo("| " + " | ".join([f"{size:,}", title, *ours.cells(), *compared]) + " |")


if __name__ == "__main__":
    main()
