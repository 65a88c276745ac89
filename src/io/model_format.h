/* What the writer and the reader of model files agree on. */
#ifndef MERCER_IO_MODEL_FORMAT_H
#define MERCER_IO_MODEL_FORMAT_H

#include <stdio.h>
#include <string.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as memory has them");

/* Every header starts with this text, so that these three are found without parsing JSON. */
#define FORMAT_SIGNATURE "{\"__metadata__\":{\"format\":\"mercer\",\"version\":\""
#define FORMAT_VERSION "1"
#define FORMAT_OPENING FORMAT_SIGNATURE FORMAT_VERSION "\",\"crc32\":\""

/* What stands in the checksum's place while it is computed. */
#define BLANK_CHECKSUM "00000000"

enum {
    LENGTH_BYTES = 8,
    CHECKSUM_OFFSET = LENGTH_BYTES + sizeof FORMAT_OPENING - 1,
    CHECKSUM_DIGITS = sizeof BLANK_CHECKSUM - 1,
    MAX_HEADER_BYTES = 100000000 /* the limit of safetensors */
};

/* Writes the digits, with no NUL after them. */
static inline void format_checksum(uLong checksum, char *digits) {
    char text[CHECKSUM_DIGITS + 1];
    (void)snprintf(text, sizeof text, "%08x", (unsigned)checksum);
    memcpy(digits, text, CHECKSUM_DIGITS);
}

#endif
