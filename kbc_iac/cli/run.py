import click

from kbc_iac.cli import options


@click.command("run")
@options.project_and_address()
@options.branch
@options.variables
@click.option(
    "--value",
    "values",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.parse_assignments,
    help="Set one of the job's {{ variables }}. Can be repeated.",
)
@click.option("--value-set", metavar="KEY", help="Use this stored set of values, not the default set.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), help="Stop following the job after this long."
)
@options.verbose
def command(
    chosen: options.ProjectChoice,
    address: str,
    values: dict[str, str],
    value_set: str | None,
    timeout: float | None,
) -> int:
    """Start a flow or a configuration, and follow its job.

    Exits with 0 if the job ends in success or a warning, and with 1 otherwise. Ctrl-C does not stop the job.
    """
    from kbc_iac.cli.output import say
    from kbc_iac.commands.run_job import start_job
    from kbc_iac.compare.mask_secrets import Masker
    from kbc_iac.keboola.storage_jobs import poll_until_timeout

    project = chosen.project()
    with start_job(project, address, value_set, values) as (session, job):
        say(f"Started {address} as job {job.id}.", stderr=True)
        if project.environment.sandbox:
            say("This is a sandbox, so nothing really runs: no data is read or written.", stderr=True)
        for _ in poll_until_timeout(timeout):
            last_status = job.status
            job = session.queue.job(job.id)
            if job.is_finished:
                break
            if job.status != last_status:
                say(f"Job {job.id} is {job.status}.", stderr=True)
    if not job.is_finished:
        say(f"Job {job.id} is still {job.status} after {timeout:g} s, and goes on in Keboola.")
        return 1
    say(f"Job {job.id} of {address} ended in {job.status}.")
    for line in session.http.redact(Masker(project.sensitive).text(job.message)).splitlines():
        say(f"  {line}")
    return 0 if job.status in ("success", "warning") else 1
