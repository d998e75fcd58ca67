from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("sandbox")
@options.project
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="The port to listen on. 0 picks a free one.",
)
@click.option(
    "--snapshot",
    type=click.Path(path_type=Path, dir_okay=False),
    help="First load the configurations from this JSON listing.",
)
@click.option("--load-only", is_flag=True, help="Load the snapshot, and do not serve.")
@click.option(
    "--convert-flows",
    "convert_all",
    is_flag=True,
    help="Convert all legacy flows as Keboola's converter does, and do not serve.",
)
@click.option(
    "--convert-flow",
    "flow_names",
    metavar="ID",
    multiple=True,
    help="Convert only the legacy flow with this id or address. May be repeated.",
)
def command(
    chosen: options.ProjectChoice,
    port: int,
    snapshot: Path | None,
    load_only: bool,
    convert_all: bool,
    flow_names: tuple[str, ...],
) -> None:
    """Serve the sandbox, a stand-in for Keboola, on this machine."""
    from kbc_iac.cli.confirm_and_apply import stop_on_signals
    from kbc_iac.cli.output import say
    from kbc_iac.commands.open_sandbox import legacy_flow_id, open_sandbox, read_snapshot
    from kbc_iac.sandbox import PROJECT_ID, TOKEN, serve

    if load_only and snapshot is None:
        raise click.UsageError("--load-only needs --snapshot")
    if convert_all and flow_names:
        raise click.UsageError("give --convert-flows or --convert-flow, not both")
    project = chosen.project()
    with open_sandbox(project) as sandbox:
        names_by_id = {legacy_flow_id(project, name): name for name in flow_names}
        if snapshot is not None:
            sandbox.load_snapshot(read_snapshot(snapshot))
            say(f"Loaded {snapshot}.")
        if convert_all or flow_names:
            outcomes = sandbox.convert_flows(*names_by_id)
            for flow_id, outcome in outcomes.items():
                say(f"{names_by_id.get(flow_id, flow_id)}: {outcome}")
            if not outcomes:
                say("The sandbox has no legacy flow.")
        elif not load_only:
            with stop_on_signals("Stopping.") as stop, serve(sandbox, port) as url:
                say(f"Serving at {url}: project {PROJECT_ID}, token {TOKEN}. Ctrl-C stops it.")
                stop.wait()
