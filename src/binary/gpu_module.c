#include "binary/gpu_module.h"

#include <gelf.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/pattern.h"
#include "binary/fatbin.h"
#include "fs/fatbin_layout.h"

enum { LARGEST_MODULE = 1 << 30, MANAGED_SYMBOL = 4 };

static void add_symbol(struct gpu_module *module, const char *name, bool is_variable)
{
    const struct row *known = table_match("code-symbols", "pattern", name);
    module->uses_heap |= row_is(known, "is", "heap");
    if (is_variable && !known)
        VEC_PUSH(module->variables, str_copy(name));
}

static const char *section_name(Elf *elf, size_t index)
{
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(elf_getscn(elf, index), &header))
        return NULL;
    return elf_strptr(elf, names, header.sh_name);
}

static void read_symbols(struct gpu_module *module, Elf *elf, Elf_Scn *table, size_t strings)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    module->is_read = data;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name || GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
            continue;
        bool is_variable = str_starts(section_name(elf, symbol.st_shndx), ".nv.global");
        module->has_managed |= is_variable && symbol.st_other & MANAGED_SYMBOL;
        if (is_variable || symbol.st_shndx == SHN_UNDEF || name[0] != '_' || name[1] != 'Z')
            add_symbol(module, name, is_variable && symbol.st_size);
    }
}

static struct gpu_module read_cubin(struct bytes code)
{
    struct gpu_module module = {0};
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)code.data, code.size);
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_symbols(&module, elf, section, header.sh_link);
        module.has_lines |= str_equal(section_name(elf, elf_ndxscn(section)), ".debug_line");
    }
    elf_end(elf);
    return module;
}

static void add_matches(struct gpu_module *module, struct bytes code, const char *source,
                        bool is_variable)
{
    const struct pattern *pattern = pattern_compiled(source);
    for (struct span match = {0}; pattern_search(pattern, code, match.end, &match);)
        add_symbol(module, str_slice((const char *)code.data + match.start, match.end - match.start),
                   is_variable);
}

static struct gpu_module read_ptx(struct bytes code)
{
    struct gpu_module module = {.is_read = bytes_contains(code, ".target"),
                                .has_managed = bytes_contains(code, ".managed"),
                                .has_lines = bytes_contains(code, "\t.loc")};
    add_matches(&module, code,
                "(?<![\\w.:])\\.global\\s[^;=(){}\\n]*?(?:\\(\\.managed\\)[^;=\\n]*?)?\\s\\K"
                "[A-Za-z_$%][\\w$]*(?=\\s*[\\[=;])",
                true);
    add_matches(&module, code, "\\.extern\\s+\\.func\\s+(?:\\([^)]*\\)\\s*)?\\K[\\w$]+", false);
    return module;
}

struct gpu_module gpu_module_read(struct bytes code)
{
    struct bytes unpacked = {0};
    if (bytes_u16(code, 0) == FATBIN_PTX || bytes_u16(code, 0) == FATBIN_CUBIN)
        code = unpacked = fatbin_unpack_whole(code, LARGEST_MODULE);
    struct gpu_module module = {0};
    if (bytes_starts(code, ELFMAG))
        module = read_cubin(code);
    else if (code.size)
        module = read_ptx(code);
    free((void *)unpacked.data);
    return module;
}

/* A program's own objects are linked before any library's. */
bool gpu_modules_have_lines(const struct elf_file *elf)
{
    enum { MOST_OPENED = 64 };
    struct fatbin_walk *walk = ARENA_NEW(struct fatbin_walk);
    bool has_lines = false;
    walk->file = &elf->file;
    walk->left = elf_section(elf, ".nv_fatbin");
    for (unsigned opened = 0; !has_lines && opened < MOST_OPENED && fatbin_next(walk); opened++) {
        if (!walk->entry_count)
            continue;
        struct bytes code = fatbin_unpack(walk->file, walk->entries, SIZE_MAX);
        has_lines = gpu_module_read(code).has_lines;
        free((void *)code.data);
    }
    return has_lines;
}
