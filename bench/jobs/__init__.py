"""Every job, by name: those of each module in this folder."""

from importlib import import_module
from pkgutil import iter_modules

from job import Job

JOBS: dict[str, Job] = {
    job.name: job
    for module in iter_modules(__path__)
    for job in import_module(f"jobs.{module.name}").JOBS
}
