#include "base/text.h"

#include <stdio.h>
#include <string.h>

void text_append_list(char *buffer, size_t size, const char *format, va_list arguments)
{
    size_t used = strlen(buffer);

    vsnprintf(buffer + used, size - used, format, arguments);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_append_list(buffer, size, format, arguments);
    va_end(arguments);
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    size_t size;
    char *text;

    va_start(arguments, format);
    size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (!(text = POOL_NEW(pool, char, size)))
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *pool_join(struct pool *pool, const char *first, const char *separator,
                      const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return pool_printf(pool, "%s%s%s", first, separator, second);
}
