/*
 * A vDSO, so that reading a clock is no system call in the trace. The kernel's own would give the
 * host's CPU, and its loops would run a different number of times in each recording. This one asks
 * the tool by a client request.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include <elf.h>

extern SysRes VG_(am_mmap_anon_float_client)(SizeT size, Int protection);

#define REQUEST 0x504e0000
#define USER_CLOCKS 0x8f3 /* a bit for each that Linux reads without a call: not the CPU times */
#define VERSION_HASH 0x3ae75f6 /* the ELF hash of "LINUX_2.6" */

#define FUNCTIONS(X) X(clock_gettime) X(clock_getres) X(gettimeofday) X(time) X(getcpu)

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)
#define ENTRY(name, way) "vdso_" #name ": mov $" NUMBER(__NR_##name) ", %eax; jmp " way "\n"

/* clang-format off */
__asm__(".pushsection .rodata\n"
        "vdso_code:\n"
        ENTRY(clock_gettime, "1f")
        ENTRY(clock_getres, "1f")
        ENTRY(gettimeofday, "2f")
        ENTRY(time, "2f")
        ENTRY(getcpu, "2f")
        "1:  cmp $31, %edi; ja 3f\n"
        "    mov $" NUMBER(USER_CLOCKS) ", %ecx; bt %edi, %ecx; jnc 3f\n"
        "2:  push %rsi; push %rdi; push %rax; push $" NUMBER(REQUEST) "; mov %rsp, %rax\n"
        "    rol $3, %rdi; rol $13, %rdi; rol $61, %rdi; rol $51, %rdi; xchg %rbx, %rbx\n"
        "    mov %rdx, %rax; add $32, %rsp; ret\n"
        "3:  syscall; ret\n"
        "vdso_code_end:\n"
        ".popsection");
/* clang-format on */

#define X(name) vdso_##name[],
extern const UChar FUNCTIONS(X) vdso_code[], vdso_code_end[];
#undef X

static const struct {
    const HChar *name;
    const UChar *code;
} functions[] = {
#define X(name) { "__vdso_" #name, vdso_##name },
    FUNCTIONS(X)
#undef X
};

enum { SYMBOLS = 1 + COUNT_OF(functions) };

struct library {
    Elf64_Ehdr header;
    Elf64_Phdr parts[2];
    Elf64_Dyn dynamic[10];
    Elf64_Sym symbols[SYMBOLS];
    struct {
        Elf64_Word bucket_count, symbol_count, bucket, next[SYMBOLS];
    } hash;
    Elf64_Verdef version;
    Elf64_Verdaux version_name;
    Elf64_Versym symbol_versions[SYMBOLS];
    HChar names[192];
    _Alignas(64) UChar code[128];
};

#define AT(member) __builtin_offsetof(struct library, member)

static const struct library blank = {
    .header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                             EV_CURRENT },
                .e_type = ET_DYN,
                .e_machine = EM_X86_64,
                .e_version = EV_CURRENT,
                .e_phoff = AT(parts),
                .e_ehsize = sizeof blank.header,
                .e_phentsize = sizeof *blank.parts,
                .e_phnum = COUNT_OF(blank.parts) },
    .parts = { { PT_LOAD, PF_R | PF_X, 0, 0, 0, sizeof blank, sizeof blank, VKI_PAGE_SIZE },
               { PT_DYNAMIC, PF_R, AT(dynamic), AT(dynamic), AT(dynamic), sizeof blank.dynamic,
                 sizeof blank.dynamic, sizeof(UWord) } },
    .dynamic = { { DT_SONAME, { 1 } },
                 { DT_HASH, { AT(hash) } },
                 { DT_STRTAB, { AT(names) } },
                 { DT_STRSZ, { sizeof blank.names } },
                 { DT_SYMTAB, { AT(symbols) } },
                 { DT_SYMENT, { sizeof *blank.symbols } },
                 { DT_VERDEF, { AT(version) } },
                 { DT_VERDEFNUM, { 1 } },
                 { DT_VERSYM, { AT(symbol_versions) } } },
    .hash = { .bucket_count = 1, .symbol_count = SYMBOLS, .bucket = SYMBOLS - 1 },
    .version = { .vd_version = VER_DEF_CURRENT,
                 .vd_ndx = 1,
                 .vd_cnt = 1,
                 .vd_hash = VERSION_HASH,
                 .vd_aux = sizeof blank.version },
};

/* Gives the name's place among the names. */
static UInt add_name(struct library *library, UInt *used, const HChar *name)
{
    UInt place = *used;

    VG_(strcpy)(library->names + place, name);
    *used += VG_(strlen)(name) + 1;
    return place;
}

/* 0 if there is no room. */
Addr vdso_map(void)
{
    SysRes page = VG_(am_mmap_anon_float_client)(VKI_PAGE_SIZE,
                                                 VKI_PROT_READ | VKI_PROT_WRITE | VKI_PROT_EXEC);
    struct library *library = guest_bytes(sr_Res(page));
    UInt used = 1;

    if (sr_isError(page))
        return 0;
    *library = blank;
    add_name(library, &used, "linux-vdso.so.1");
    library->version_name.vda_name = add_name(library, &used, "LINUX_2.6");
    for (UInt i = 1; i < SYMBOLS; i++) {
        library->symbols[i] =
            (Elf64_Sym){ .st_name = add_name(library, &used, functions[i - 1].name),
                         .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                         .st_shndx = 1,
                         .st_value = AT(code) + (Addr)functions[i - 1].code - (Addr)vdso_code };
        library->symbol_versions[i] = 1;
        library->hash.next[i] = i - 1;
    }
    VG_(memcpy)(library->code, vdso_code, (Addr)vdso_code_end - (Addr)vdso_code);
    return sr_Res(page);
}

Bool vdso_answer(ThreadId thread, const UWord *request, UWord *answer)
{
    struct call call;
    Long result;

    if (request[0] != REQUEST)
        return False;
    call = (struct call){ (Word)request[1], { request[2], request[3] } };
    if (!cpus_answer(thread, &call, &result) && !clocks_answer(&call, &result))
        result = make_call(&call);
    *answer = result;
    return True;
}
