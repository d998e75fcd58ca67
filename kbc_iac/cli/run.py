import os

import click

from kbc_iac.cli import options


@click.command("run")
@options.directory_and("ADDRESS")
@options.environment
@options.branch
@options.variables
@click.option(
    "--value",
    "values",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.assignments,
    help="A value for one of the job's {{ variables }}. Repeats.",
)
@click.option("--value-set", metavar="KEY", help="A stored set of values, in place of the default one.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), help="Stop following the job after this long."
)
@options.verbose
def command(
    arguments: tuple[str, ...],
    env: str | None,
    branch: str | None,
    variables: dict[str, str],
    values: dict[str, str],
    value_set: str | None,
    timeout: float | None,
) -> int:
    """Start a flow or a configuration, and follow its job.

    Exits with 0 if the job ends in success or a warning, and with 1 otherwise. Leaving does not stop the job.
    """
    from kbc_iac.cli.output import reporting_errors, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.project import Workspace
    from kbc_iac.commands.run_job import applied, runnable, variable_values
    from kbc_iac.compare.mask_secrets import Masker
    from kbc_iac.keboola.branches import poll_until_timeout
    from kbc_iac.model.content import CONFIG

    directory, (address,) = options.split_directory(arguments, 1)
    with reporting_errors():
        project = Workspace(directory, os.environ, variables, branch).project(env)
        key, rows = runnable(project.desired.of_kind(CONFIG), address)
        with connect(project) as session:
            config = applied(session, key)
            job = session.queue.start(
                key,
                rows | variable_values(session, project.desired.of_kind(CONFIG), config, value_set, values),
            )
            say(f"Started {address} as job {job.id}.", stderr=True)
            for _ in poll_until_timeout(timeout):
                status, job = job.status, session.queue.job(job.id)
                if job.is_finished:
                    break
                if job.status != status:
                    say(f"Job {job.id} is {job.status}.", stderr=True)
    if not job.is_finished:
        say(f"Job {job.id} is still {job.status} after {timeout:g} s, and goes on in Keboola.")
        return 1
    say(f"Job {job.id} of {address} ended in {job.status}.")
    for line in session.http.redact(Masker(project.sensitive).text(job.message)).splitlines():
        say(f"  {line}")
    return 0 if job.status in ("success", "warning") else 1
