"""Every job, by name, in the order of the table."""

from jobs import engine, interfaces, kernel_ridge

JOBS = {job.name: job for module in (engine, kernel_ridge, interfaces) for job in module.JOBS}
