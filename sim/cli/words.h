/* Lists of words as one text. The results live in the pool; NULL means that it ran out. */
#ifndef PMUSIM_CLI_WORDS_H
#define PMUSIM_CLI_WORDS_H

#include "cli/options.h"

char *words_join(struct pool *pool, const struct text_list *words, const char *separator);

/* A POSIX shell reads the text back as the same words. */
char *words_quote_for_shell(struct pool *pool, const struct text_list *words);

#endif
