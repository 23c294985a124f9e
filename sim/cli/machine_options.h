/* --plugin, --machine and --set, for every command that needs a machine. */
#ifndef PMUSIM_CLI_MACHINE_OPTIONS_H
#define PMUSIM_CLI_MACHINE_OPTIONS_H

#include "cli/options.h"
#include "settings/machine_choice.h"

/* Rows for a request type that has a `struct machine_choice machine`. */
/* clang-format off */
#define MACHINE_OPTIONS(request)                                                     \
    { "--plugin", "FILE", OPTION_LIST, offsetof(request, machine.plugins),           \
      "A shared object with policies that --set may choose", NULL, 0 },              \
    { "--machine", "NAME|FILE", OPTION_TEXT, offsetof(request, machine.name),        \
      "A preset or an INI file", DEFAULT_MACHINE, 0 },                               \
    { "--set", "KEY=VALUE", OPTION_LIST, offsetof(request, machine.assignments),     \
      "Change a setting, such as l2.size=1M", NULL, 0 }
/* clang-format on */

#endif
