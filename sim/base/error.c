#include "base/error.h"

#include "base/text.h"

void error_set(struct error *error, enum status status, const char *format, ...)
{
    va_list arguments;

    error->status = status;
    error->message[0] = '\0';
    va_start(arguments, format);
    text_append_list(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

enum status error_locate(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;

    error->message[0] = '\0';
    va_start(arguments, format);
    text_append_list(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", cause.message);
    return error->status;
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_append_list(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
