/* INI files. Lines may be indented and values quoted, and # or ; starts a comment anywhere. */
#ifndef PMUSIM_BASE_INI_FILE_H
#define PMUSIM_BASE_INI_FILE_H

#include "base/error.h"

#include <stdio.h>

typedef enum status ini_entry_taker(void *context, const char *section, const char *key,
                                    const char *value, struct error *error);

/* Closes the file, and refuses one that sets nothing. Errors are given their place. */
enum status ini_file_read(FILE *file, const char *name, ini_entry_taker *take, void *context,
                          struct error *error);

/* Cuts the white space off the end, and returns what follows that at the start. */
char *trim(char *text);

#endif
