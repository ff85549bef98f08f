#include "process/native.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/id_map.h"
#include "base/map.h"
#include "fs/fs.h"
#include "process/source_lines.h"

enum { MOST_STEPS = 2048, MOST_OPEN = 8 };

struct native {
    pid_t pid;
    Dwfl *dwfl;
    const char *program;
};

/* Addresses here count from the start of the mapping. */
struct function {
    uint64_t start;
    uint32_t size;
    int symbol;
};

/* What is known of a file, for all the processes that map it. */
struct code_file {
    VEC(struct function) functions;
    struct id_map frames; /* frame_list by address */
    struct map symbols;   /* uint64_t by name */
};

static struct native opened[MOST_OPEN], *current;

/* The process may be in a container, where the path means another file. */
static const char *own_path(const char *path)
{
    if (str_equal(path, current->program))
        return str_format("/proc/%d/exe", current->pid);
    return str_format("/proc/%d/root%s", current->pid, path);
}

static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                     char **found, Elf **elf)
{
    struct stat status;
    int descriptor = -1;
    if (name[0] == '/' && stat(own_path(name), &status) == 0 && S_ISREG(status.st_mode))
        descriptor = open(own_path(name), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return descriptor;
    return dwfl_linux_proc_find_elf(module, data, name, base, found, elf);
}

/* libdw's default callback would load libdebuginfod and use the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

struct native *native_open(pid_t pid)
{
    static const Dwfl_Callbacks callbacks = {find_file, find_no_debug_file};
    static size_t turn;
    const char *program = fs_link_target(fs_host(), str_format("/proc/%d/exe", pid));
    current = NULL;
    for (size_t i = 0; i < MOST_OPEN; i++)
        if (opened[i].pid == pid && str_equal(opened[i].program, program))
            current = &opened[i];
    bool is_new = !current;
    if (is_new) {
        current = &opened[turn++ % MOST_OPEN];
        dwfl_end(current->dwfl);
        *current = (struct native){pid, dwfl_begin(&callbacks), program};
    }
    /* The modules that are reported again keep their tables. */
    if (current->dwfl)
        dwfl_report_begin(current->dwfl);
    if (current->dwfl && dwfl_linux_proc_report(current->dwfl, pid) == 0 &&
        dwfl_report_end(current->dwfl, NULL, NULL) == 0 &&
        (!is_new || dwfl_linux_proc_attach(current->dwfl, pid, true) == 0))
        return current;
    current->pid = 0;
    return NULL;
}

static const char *path_of(Dwfl_Module *module, Dwarf_Addr *start)
{
    return dwfl_module_info(module, NULL, start, NULL, NULL, NULL, NULL, NULL);
}

static struct code_file *file_of(Dwfl_Module *module)
{
    static struct map files;
    void **kept;
    const char *path = dwfl_module_info(module, &kept, NULL, NULL, NULL, NULL, NULL, NULL);
    if (*kept)
        return *kept;
    struct stat status = {0};
    if (stat(own_path(path), &status) != 0)
        status.st_ino = (ino_t)current->pid;
    const char *key =
        str_format("%s %ju %jd", path, (uintmax_t)status.st_ino, (intmax_t)status.st_mtime);
    if (!map_has(&files, key))
        map_put(&files, key, ARENA_NEW(struct code_file));
    return *kept = map_get(&files, key);
}

/* libdw's own search takes many milliseconds for each address in a library like PyTorch's. */
static const char *symbol_at(Dwfl_Module *module, Dwarf_Addr start, Dwarf_Addr offset)
{
    struct code_file *file = file_of(module);
    GElf_Sym symbol;
    GElf_Addr address;
    int count = dwfl_module_getsymtab(module);
    if (!file->functions.items && count > 0) {
        file->functions.items = arena_array((size_t)count, sizeof(struct function));
        for (int i = 1; i < count; i++)
            if (dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL) &&
                symbol.st_size && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
                file->functions.items[file->functions.count++] =
                    (struct function){address - start, (uint32_t)symbol.st_size, i};
    }
    const char *best = NULL;
    VEC_EACH(function, file->functions) {
        if (offset - function->start >= function->size)
            continue;
        const char *name =
            dwfl_module_getsym_info(module, function->symbol, &symbol, &address, NULL, NULL, NULL);
        /* Of several names, the public one is the shortest: `poll`, not `__GI___poll`. */
        if (name && *name && (!best || strlen(name) < strlen(best)))
            best = name;
    }
    return best;
}

static frame_list frames_at(Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr start;
    const char *path = path_of(module, &start);
    void **known = id_map_place(&file_of(module)->frames, address - start + 1);
    if (*known)
        return *(frame_list *)*known;
    struct frame outer = {.object = str_copy(path)};
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = NULL;
    /* The lines of others' libraries are rarely there, and slow to read when they are. */
    if (frame_owner(&outer) == OWNER_USER)
        dwarf = dwfl_module_getdwarf(module, &bias);
    const char *symbol = symbol_at(module, start, address - start);
    if (symbol)
        outer.function = frame_function(str_copy(symbol));
    frame_list *frames = *known = ARENA_NEW(frame_list);
    *frames = source_lines_at(dwarf, address - bias, outer);
    VEC_EACH(frame, *frames)
        frame->owner = frame_owner(frame);
    return *frames;
}

struct walk {
    Dwfl *dwfl;
    frame_list frames;
    unsigned steps;
};

static int take_frame(Dwfl_Frame *state, void *context)
{
    struct walk *walk = context;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(state, &address, &is_exact))
        return DWARF_CB_ABORT;
    address -= !is_exact;
    Dwfl_Module *module = dwfl_addrmodule(walk->dwfl, address);
    frame_list frames = {0};
    if (module)
        frames = frames_at(module, address);
    else
        VEC_PUSH(frames, (struct frame){.owner = OWNER_OTHER});
    VEC_EACH(frame, frames)
        VEC_PUSH(walk->frames, *frame);
    return ++walk->steps < MOST_STEPS ? DWARF_CB_OK : DWARF_CB_ABORT;
}

frame_list native_frames(struct native *native, pid_t thread)
{
    struct walk walk = {native->dwfl};
    dwfl_getthread_frames(native->dwfl, thread, take_frame, &walk);
    return walk.frames;
}

typedef VEC(Dwfl_Module *) module_list;

static int add_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                      void *modules)
{
    (void)data, (void)name, (void)start;
    VEC_PUSH(*(module_list *)modules, module);
    return DWARF_CB_OK;
}

static module_list modules_of(struct native *native)
{
    module_list modules = {0};
    dwfl_getmodules(native->dwfl, add_module, &modules, 0);
    return modules;
}

str_list native_objects(struct native *native)
{
    str_list paths = str_list_of(str_or(native->program, ""));
    module_list modules = modules_of(native);
    VEC_EACH_POINTER(module, modules)
        if (!str_equal(path_of(module, NULL), native->program))
            VEC_PUSH(paths, path_of(module, NULL));
    return paths;
}

static uint64_t offset_of_symbol(Dwfl_Module *module, Dwarf_Addr start, const char *name)
{
    GElf_Sym symbol;
    GElf_Addr address;
    for (int i = dwfl_module_getsymtab(module); i-- > 1;)
        if (str_equal(dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL),
                      name) &&
            symbol.st_shndx != SHN_UNDEF)
            return address - start;
    return 0;
}

uint64_t native_symbol(struct native *native, const char *object, const char *name)
{
    module_list modules = modules_of(native);
    VEC_EACH_POINTER(module, modules) {
        Dwarf_Addr start;
        if (!str_equal(path_of(module, &start), object))
            continue;
        struct map *symbols = &file_of(module)->symbols;
        uint64_t *offset = map_get(symbols, name);
        if (!offset) {
            offset = ARENA_NEW(uint64_t);
            *offset = offset_of_symbol(module, start, name);
            map_put(symbols, name, offset);
        }
        return *offset ? start + *offset : 0;
    }
    return 0;
}
