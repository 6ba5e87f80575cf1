"""Imported by the forkserver alone, so that each job's process begins with all this done."""

import gc
from contextlib import suppress

import sqlalchemy.dialects.sqlite  # noqa: F401

import halfstep.service.jobs.reading
import halfstep.studies.data  # noqa: F401
from halfstep.service.jobs.worker import thread_pools
from halfstep.studies.context import Context
from halfstep.studies.jobs import execute
from halfstep.studies.spec import Spec

# A tiny study builds the models and tables that are otherwise made at their first use.
with suppress(Exception):
    execute(Spec.parse({"problem": "rosenbrock", "steps": 10}), Context()).model_dump_json()
thread_pools()
gc.freeze()
