#include "config.h"

#include <pmusim/pmusim.h>

const char *pmusim_version(void)
{
    return PACKAGE_VERSION;
}
