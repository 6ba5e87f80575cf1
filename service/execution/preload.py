"""Imported by the forkserver alone, so that each job's process begins with all this done."""

import gc
from contextlib import suppress

import charset_normalizer  # noqa: F401
import scipy.sparse  # noqa: F401

from halfstep.service.execution import reading, worker  # noqa: F401
from halfstep.service.models import build_models
from halfstep.studies.data import describe, load  # noqa: F401
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import execute
from halfstep.studies.spec import Spec
from halfstep.studies.storage.database import connect

# BLAS threads spin when they start, which would double the cost of a small job.
worker.thread_pools().limit(limits=1)
build_models()
# A rehearsal makes the imports and tables that otherwise wait for their first use.
with suppress(Exception):
    connect("sqlite://").dispose()
    execute(Spec.parse({"problem": "rosenbrock", "steps": 10}), Context()).model_dump_json()
gc.freeze()
