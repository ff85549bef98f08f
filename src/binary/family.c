#include "binary/family.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "binary/elf_relocations.h"
#include "binary/elf_symbols.h"
#include "binary/getter.h"
#include "facts/libraries.h"

static bool needs(const struct elf_file *elf, const char *stem)
{
    VEC_EACH_POINTER(name, elf->needed)
        if (str_equal(library_stem(name), stem))
            return true;
    return false;
}

static bool has_text(const struct elf_file *elf, const char *text)
{
    return elf_scan_has(elf, elf_section(elf, ".rodata"), text);
}

static bool has_marks(const struct elf_file *elf, const struct row *row)
{
    const char *export = row_text(row, "export");
    const char *library = row_text(row, "library");
    const char *text = row_text(row, "text");
    return (!export || elf_export(elf, export)) && (!library || needs(elf, library)) &&
           (!text || has_text(elf, text));
}

static bool is_built_with_cuda(const struct elf_file *elf, const struct row *row)
{
    unsigned char flag;
    const Elf64_Sym *symbol = elf_export(elf, "opal_built_with_cuda_support");
    if (symbol) /* when false it lies in .bss, and reads as nothing */
        return bytes_u8(elf_read_at(elf, symbol->st_value, &flag, 1), 0);
    return needs(elf, "libcuda") || needs(elf, "libcudart") ||
           (row_is(row, "role", "mpi") && has_text(elf, "libcuda.so"));
}

/* The import that an x86-64 call or jump reaches, through the GOT or the PLT. */
static const char *called_import(const struct elf_file *elf, uint64_t address)
{
    unsigned char buffer[16];
    struct bytes code = elf_read_at(elf, address, buffer, sizeof buffer);
    if (bytes_u8(code, 0) == 0xe8) {
        address += 5 + (uint64_t)(int32_t)bytes_u32(code, 1);
        code = elf_read_at(elf, address, buffer, sizeof buffer);
    }
    size_t at = bytes_starts(code, "\xf3\x0f\x1e\xfa") ? 4 : 0;
    at += bytes_u8(code, at) == 0xf2;
    if (bytes_u8(code, at) != 0xff || (bytes_u8(code, at + 1) | 0x30) != 0x35)
        return NULL;
    return elf_pointer_at(elf, address + at + 6 + (uint64_t)(int32_t)bytes_u32(code, at + 2))
        .import;
}

/* ucp_init is a macro for ucp_init_version(1, MINOR, ...), so the code holds the headers' version.
 */
static const char *ucx_of_headers(const struct elf_file *elf)
{
    enum { LARGEST_CODE = 32 << 20, REACH = 24, MOVE = 5 };
    static const char major_is_one[] = "\xbf\x01\x00\x00";
    struct elf_extent text = elf_section(elf, ".text");
    if (elf->header.e_machine != EM_X86_64 || text.size > LARGEST_CODE ||
        !elf_imports(elf, "ucp_init_version"))
        return NULL;
    uint64_t start = 0;
    VEC_EACH(segment, elf->segments)
        if (segment->p_type == PT_LOAD && text.offset - segment->p_offset < segment->p_filesz)
            start = segment->p_vaddr + text.offset - segment->p_offset;
    struct bytes whole = fs_map(&elf->file);
    struct bytes code = bytes_from(whole, text.offset);
    code.size = code.size < text.size ? code.size : text.size;
    const char *version = NULL;
    for (size_t at = REACH; !version; at++) {
        ptrdiff_t found = bytes_find(bytes_from(code, at),
                                     (struct bytes){(const unsigned char *)major_is_one, MOVE});
        if (found < 0)
            break;
        at += (size_t)found;
        uint32_t minor = 0;
        for (size_t near = at - REACH; near < at + REACH && !minor; near++)
            if (bytes_u8(code, near) == 0xbe && bytes_u32(code, near + 1) - 2 < 100)
                minor = bytes_u32(code, near + 1);
        for (size_t call = at + MOVE; minor && call < at + REACH && !version; call++)
            if ((bytes_u8(code, call) == 0xe8 || bytes_u16(code, call) == 0x15ff) &&
                str_equal(called_import(elf, start + call), "ucp_init_version"))
                version = str_format("1.%u", minor);
    }
    fs_unmap(whole);
    return version;
}

static enum role role_of(const struct row *row)
{
    static const char *const names[] = {[ROLE_MPI] = "mpi",
                                        [ROLE_CORE] = "core",
                                        [ROLE_PART] = "part",
                                        [ROLE_PLUGIN] = "plugin",
                                        [ROLE_LAUNCHER] = "launcher"};
    enum role role = ROLE_LAUNCHER;
    while (role && !row_is(row, "role", names[role]))
        role--;
    return role;
}

void family_identify(const struct elf_file *elf, const char *name, struct identity *identity)
{
    const char *stem = library_stem(name);
    TABLE_EACH(row, "families") {
        if (!pattern_matches(row_text(row, "name"), stem) || !has_marks(elf, row))
            continue;
        const char *interface =
            row_text(table_match("mpi-sonames", "pattern", path_name(name)), "interface");
        struct membership *member = &identity->member;
        *member =
            (struct membership){row_text(row, "family"), role_of(row), row_text(row, "interface"),
                                row_text(row, "protocol"), row_text(row, "switch")};
        if (str_equal(interface, "MPI-5"))
            member->interface = interface;
        if (str_equal(member->protocol, "PMI") && elf_imports(elf, "PMIx_Init"))
            member->protocol = NULL;
        member->has_cuda = is_built_with_cuda(elf, row);
        /* An MPI library is large, and its plugins are what goes astray. */
        member->built_with_ucx = member->role == ROLE_PLUGIN ? ucx_of_headers(elf) : NULL;
        identity->version = getter_read(elf, member->family, "version");
        identity->version_from = "code";
        return;
    }
}
