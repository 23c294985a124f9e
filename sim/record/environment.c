/*
 * A program's stack starts just below its arguments and environment, so their size moves every
 * stack access in the cache. Padding keeps that size fixed.
 */
#include "record/environment.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { PADDING_UNIT = 4096 };

static const char padding_name[] = "PMUSIM_PADDING=";

static const char *const fixed_variables[] = {
    "PATH=/usr/local/bin:/usr/bin:/bin",
    /*
     * glibc picks its string routines as it would on Jaguar, whatever the host. Without the last
     * comma, glibc 2.36 reads on past the list, through the environment and the program's path.
     */
    ("GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-BMI2,-ERMS,-FSRM,-RTM,"
     "-AVX_Fast_Unaligned_Load,:glibc.cpu.x86_data_cache_size=32768:"
     "glibc.cpu.x86_shared_cache_size=524288:glibc.cpu.x86_non_temporal_threshold=393216"),
    /* How long a thread spins depends on the host, and would stay in the trace. */
    "OMP_WAIT_POLICY=passive",
    "PYTHONHASHSEED=0",
};

static size_t name_length(const char *variable)
{
    return strcspn(variable, "=");
}

static void set(struct environment *environment, const char *variable)
{
    size_t length = name_length(variable) + 1, index = 0;

    while (index < environment->count &&
           strncmp(environment->variables[index], variable, length) != 0)
        index++;
    environment->count += index == environment->count;
    environment->variables[index] = variable;
}

/* NAME alone passes on the caller's value, if there is one. */
static enum status add(struct environment *environment, const char *request, struct error *error)
{
    size_t length = name_length(request);

    if (!length)
        return bad_input(error, "--env takes NAME or NAME=VALUE, not '%s'", request);
    if (request[length])
        set(environment, request);
    else
        for (char **own = environ; *own; own++)
            if (!strncmp(*own, request, length) && (*own)[length] == '=')
                set(environment, *own);
    return STATUS_OK;
}

/* The path is on the stack twice: as the first argument, and for the dynamic linker. */
static const char *make_padding(const struct record_options *options, const char *program,
                                const struct environment *environment, struct pool *pool)
{
    size_t used = 2 * strlen(program), length;
    char *padding;

    for (size_t i = 1; i < options->argument_count; i++)
        used += strlen(options->arguments[i]) + 1 + sizeof(char *);
    for (size_t i = 0; i < environment->count; i++)
        used += strlen(environment->variables[i]) + 1 + sizeof(char *);
    length = PADDING_UNIT - used % PADDING_UNIT;
    padding = POOL_NEW(pool, char, sizeof padding_name + length);
    if (padding)
        memset(stpcpy(padding, padding_name), '.', length);
    return padding;
}

enum status environment_build(const struct record_options *options, const char *program,
                              struct pool *pool, struct environment *environment,
                              struct error *error)
{
    size_t room = ARRAY_LEN(fixed_variables) + options->variable_count + 3;

    for (char **own = environ; *own; own++)
        room++;
    *environment = (struct environment){ .variables = POOL_NEW(pool, const char *, room) };
    if (!environment->variables)
        return out_of_memory(error);
    if (options->inherit_environment) {
        /* VALGRIND_LIB would send the tool to some other Valgrind's files. */
        for (char **own = environ; *own; own++)
            if (strncmp(*own, "VALGRIND_LIB=", strlen("VALGRIND_LIB=")) != 0)
                set(environment, *own);
    } else {
        set(environment, padding_name);
        for (size_t i = 0; i < ARRAY_LEN(fixed_variables); i++)
            set(environment, fixed_variables[i]);
    }
    for (size_t i = 0; i < options->variable_count; i++)
        TRY(add(environment, options->variables[i], error));
    for (size_t i = 0; i < environment->count; i++) {
        const char *variable = environment->variables[i];

        environment->hash = crc32(environment->hash, (const Bytef *)variable, strlen(variable) + 1);
    }
    if (!options->inherit_environment &&
        !(environment->variables[0] = make_padding(options, program, environment, pool)))
        return out_of_memory(error);
    /* Valgrind will not start without this, and hides it from the program. */
    set(environment, "VALGRIND_LAUNCHER=pmusim");
    return STATUS_OK;
}
