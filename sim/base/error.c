#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);

    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

void error_set(struct error *error, enum status status, const char *format, ...)
{
    va_list arguments;

    error->status = status;
    error->message[0] = '\0';
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

enum status error_locate(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;

    error->message[0] = '\0';
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", cause.message);
    return error->status;
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}
