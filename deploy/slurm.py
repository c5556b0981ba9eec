"""Run a study on Slurm: python deploy/slurm.py STUDY QUEUE JOBS

Needs dask-jobqueue, and this Python environment at the same path on the compute nodes.
"""

import sys

from dask_jobqueue import SLURMCluster
from distributed import Security

import markerlab

CORES = 8


def main(study, queue, jobs):
    security = Security.temporary()  # other users share the network
    with SLURMCluster(
        queue=queue,
        cores=CORES,
        processes=CORES,  # one thread each
        memory=f"{2 * CORES}GB",
        walltime="04:00:00",
        security=security,
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        cluster.scale(jobs=int(jobs))
        cluster.wait_for_workers(1)  # the queue may be long
        print(markerlab.run(study, scheduler=cluster).folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
