/* Writes users' text so that it cannot drive a terminal. */
#ifndef PMUSIM_REPORT_PRINTABLE_H
#define PMUSIM_REPORT_PRINTABLE_H

#include <stdio.h>

enum printable_style {
    PRINTABLE_LINE,  /* escapes look like \x1b */
    PRINTABLE_LINES, /* the same, but line breaks pass */
    PRINTABLE_JSON,  /* line breaks pass, escapes look like \u001b; a stray byte is Latin-1 */
};

/* Escapes control characters and bytes that are not UTF-8. */
void printable_write(FILE *out, const char *text, enum printable_style style);

#endif
