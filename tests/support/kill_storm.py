"""Kills a server and its job processes at random, and checks that no job is the worse for it.

python tests/support/kill_storm.py 100
"""

import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from live_server import LiveServer, alive, eventually
from samples import commands_config, essence

SPECS = [
    {"problem": "rosenbrock", "steps": 8000},
    {"problem": "rosenbrock", "steps": 2500, "optimizer": "adam", "search": "hyperband"},
    {"problem": {"name": "command", "command": "train"}},
]


def storm(folder, kills, database=None, seed=0):
    """Returns how many jobs were accepted, and how many of them were started more than once."""
    config = "workers = 2\nlease_seconds = 1.5\n" + commands_config(folder / "project")
    luck, accepted, seen = random.Random(seed), {}, set()
    with LiveServer(folder / "home", config, database) as server:
        client = server.client
        calm = [client.jobs.submit(spec).id for spec in SPECS]
        truth = [essence(client, client.jobs.wait(job_id).id) for job_id in calm]

        def busy_processes():
            while sum(len(client.jobs.list(state=s).jobs) for s in ("queued", "running")) < 3:
                which = len(accepted) % len(SPECS)
                accepted[client.jobs.submit(SPECS[which]).id] = which
            return server.job_processes()

        for kill in range(kills):
            eventually(busy_processes)
            time.sleep(luck.uniform(0, 1))
            victim = luck.choice(eventually(busy_processes))
            seen.update(server.descendants())
            if kill % 3 == 1:
                server.kill()
                server.start()
            else:
                with suppress(psutil.NoSuchProcess):
                    victim.kill()

        ended = [client.jobs.wait(job_id) for job_id in accepted]
        for job in ended:
            assert job.state == "succeeded", job
            assert essence(client, job.id) == truth[accepted[job.id]], job
        assert len(client.jobs.list(limit=1000).jobs) == len(calm) + len(accepted)
        seen.update(server.descendants())
    eventually(lambda: not any(map(alive, seen)))
    return len(ended), sum(job.attempts > 1 for job in ended)


if __name__ == "__main__":
    kills = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        jobs, broken = storm(Path(scratch), kills, seed=time.time())
    print(f"{kills} kills broke into {broken} of {jobs} jobs. All ended as unbroken runs do.")
