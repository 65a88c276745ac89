/* Student's t distribution. Infinite degrees of freedom give the standard normal. */
#ifndef MERCER_BASE_STUDENT_H
#define MERCER_BASE_STUDENT_H

/* The t for which |T| <= t has this probability, which lies strictly between 0 and 1. */
double student_half_width(double probability, double freedom);

double student_log_density(double t, double freedom);

#endif
