"""Commits for the journal to name, and a way to make its runs look as another release or repository left them."""

import json
import subprocess


def commit(world):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=world.directory, text=True).strip()

    git("init", "--quiet")
    git("add", ".")
    git("commit", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")


def edit_runs(ui, *numbers, **fields):
    """Sets fields of these runs, or of all."""
    key = f"keboola.variables/kbc-iac-{ui.branch_id('Main')}"
    for row in ui.get(key)["rows"]:
        (stored,) = row["configuration"]["values"]
        run = json.loads(stored["value"])
        if row["id"].startswith("run-") and (not numbers or run["number"] in numbers):
            values = [stored | {"value": json.dumps(run | fields)}]
            ui.on("PUT", key, f"/rows/{row['id']}", configuration={"values": values})
