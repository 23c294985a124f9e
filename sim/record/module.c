#include "record/module.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

static void read_elf(Elf *elf, struct trace_module *module, uint64_t file_offset,
                     struct build_id *id)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    GElf_Phdr segment;

    for (ssize_t i = 0; i < size && (size_t)(2 * i + 2) < sizeof id->text; i++)
        sprintf(id->text + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            file_offset < segment.p_offset + segment.p_filesz) {
            module->bias += segment.p_offset - segment.p_vaddr;
            return;
        }
    }
}

void module_identify(struct trace_module *module, uint64_t file_offset, struct build_id *id)
{
    int fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf;

    id->text[0] = '\0';
    module->build_id = id->text;
    module->bias = module->start - file_offset;
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    elf = elf_begin(fd, ELF_C_READ, NULL);
    if (elf)
        read_elf(elf, module, file_offset, id);
    elf_end(elf);
    close(fd);
}
