/* How a native trace starts. It stands here so that no output takes one for an ordinary file. */
#ifndef PMUSIM_BASE_NATIVE_MAGIC_H
#define PMUSIM_BASE_NATIVE_MAGIC_H

#define NATIVE_MAGIC "\x89pmusim\r\n\x1a\n\0"

#endif
