"""The files of buckets, tables and the vault. Those in `released/storage/` use every released key."""

import json
import shutil

from tests.promises.pins import RELEASED, assert_kept


def test_the_files_keep_their_meaning(world):
    shutil.copytree(RELEASED / "storage", world.directory, dirs_exist_ok=True)
    world.sandbox.add_project(2)
    world.environ["KBC_SECRET_PASSWORD"] = "hunter2"

    plan = world.plan()
    world.apply()

    world.assert_settled()
    assert plan["diagnostics"] == []
    today = {f"{change['address']}: has the id {change['id']}" for change in plan["changes"]} | {
        f"{change['address']}: sets {'/'.join(field['path'])} to {json.dumps(field['after'], sort_keys=True)}"
        for change in plan["changes"]
        for field in change["diff"]
    }
    assert_kept("storage_files.txt", today)
