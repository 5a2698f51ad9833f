"""conda_create.py FOLDER PREFIX SPEC...: installs into FOLDER what will run from PREFIX."""

import asyncio
import os
import sys

import rattler


async def create(folder: str, prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, alternative_target_prefix=prefix, show_progress=False)


try:
    asyncio.run(create(sys.argv[1], sys.argv[2], sys.argv[3:]))
    status = 0
except Exception as error:
    print(f"error: installing from conda-forge failed: {error}", file=sys.stderr, flush=True)
    status = 1
# rattler's worker threads can crash an interpreter that is shutting down.
os._exit(status)
