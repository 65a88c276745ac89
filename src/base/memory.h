/* How much memory the process could still take. */
#ifndef MERCER_BASE_MEMORY_H
#define MERCER_BASE_MEMORY_H

/* In bytes: the least that the machine, the control groups and the resource limits leave. /proc and
 * /sys are looked for under `root`, which is "" outside tests. */
double memory_available(const char *root);

#endif
