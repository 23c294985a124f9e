/* libpmusim: the simulator as a library. SPDX-License-Identifier: MIT */
#ifndef PMUSIM_PMUSIM_H
#define PMUSIM_PMUSIM_H

const char *pmusim_version(void);

#endif
