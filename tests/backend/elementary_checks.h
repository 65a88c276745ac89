#ifndef MERCER_TESTS_BACKEND_ELEMENTARY_CHECKS_H
#define MERCER_TESTS_BACKEND_ELEMENTARY_CHECKS_H

/* Runs instructions of the set that elementary.c was compiled for. */
int count_elementary_failures(void);

#endif
