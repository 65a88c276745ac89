/* Dates and times as ISO 8601 writes them. */
#ifndef MERCER_IO_DATE_H
#define MERCER_IO_DATE_H

/* The seconds since 1970 of a text such as 2024-03-09 or 2024-03-09T14:30:05.25+01:00, or NaN for
 * any other. A space may stand for the T, and a time without a zone is in UTC. */
double date_parse(const char *text);

#endif
