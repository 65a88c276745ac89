"""Every job, by name, in the order of the table."""

from jobs import engine, features, interfaces, kernel_ridge, tuning

JOBS = {
    job.name: job
    for module in (engine, kernel_ridge, features, tuning, interfaces)
    for job in module.JOBS
}
