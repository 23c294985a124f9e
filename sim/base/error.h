/* Errors are returned, never printed: only the command line talks to the user. */
#ifndef PMUSIM_BASE_ERROR_H
#define PMUSIM_BASE_ERROR_H

enum status {
    STATUS_OK,
    STATUS_BAD_INPUT, /* the user can mend it: usage, a setting, a trace */
    STATUS_FAILED,    /* the host let us down, or pmusim has a bug */
};

struct error {
    enum status status;
    char message[1024];
};

void error_set(struct error *error, enum status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts a place, such as "file:line", and a colon before the message. Returns the status. */
enum status error_locate(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Continues the message. */
void error_append(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Macros, so that static analysis sees that a failure is never STATUS_OK. */
#define bad_input(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), STATUS_BAD_INPUT)
#define failure(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), STATUS_FAILED)
#define out_of_memory(error) failure(error, "out of memory")

/* Returns from the calling function if `call` fails. */
#define TRY(call)                    \
    do {                             \
        enum status tried_ = (call); \
        if (tried_ != STATUS_OK)     \
            return tried_;           \
    } while (0)

#endif
