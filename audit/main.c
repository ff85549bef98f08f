/* The loader's auditing interface; see rtld-audit(7). */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "audit.h"

#define EXPORTED __attribute__((visibility("default")))

char program_path[PATH_MAX];
uintptr_t page_size, loader_base;
const char *executed_path;

static const char *const recorded_variables[] = {
#include "traced-variables.inc"
};

static const char *const emulators[] = {
#include "emulators.inc"
};

static const ElfW(Phdr) * program_segments;
static size_t program_segment_count;
static bool is_recording, is_adding, has_new_objects;

/* The search in progress. The loader's lock guards it. */
static struct {
    char name[PATH_MAX];
    const char *user;
    unsigned flag;
} search;

static void read_auxiliary_vector(char **settings)
{
    char **end = settings;
    while (*end)
        end++;
    for (const ElfW(auxv_t) *entry = (const void *)(end + 1); entry->a_type; entry++) {
        uintptr_t value = entry->a_un.a_val;
        switch (entry->a_type) {
        case AT_PHDR: program_segments = system_pointer(value); break;
        case AT_PHNUM: program_segment_count = value; break;
        case AT_PAGESZ: page_size = value; break;
        case AT_BASE: loader_base = value; break;
        case AT_EXECFN: executed_path = system_pointer(value); break;
        default: break;
        }
    }
}

/* Returns a static buffer, which the loader's lock guards. */
static const char *absolute(const char *path)
{
    static char whole[PATH_MAX];
    if (*path == '/' || SYSTEM(SYS_getcwd, whole, sizeof whole) < 0)
        return path;
    text_append(whole, sizeof whole, "/");
    text_append(whole, sizeof whole, path);
    return whole;
}

__attribute__((constructor)) static void start(int count, char **arguments, char **settings)
{
    static struct utsname system;
    if (!count || !settings)
        return;
    const char *folder = text_setting(settings, RECORD_VARIABLE "=");
    read_auxiliary_vector(settings);
    restart_prepare(arguments, settings);
    /* Without a base, the loader itself was run, and has moved the program's name to the front. */
    if (!loader_base ||
        SYSTEM(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program_path, PATH_MAX - 1) < 0)
        text_append(program_path, PATH_MAX, absolute(arguments[0]));
    for (size_t i = 0; i < COUNT_OF(emulators); i++) {
        const char *rest = text_find(program_path, emulators[i]);
        if (rest && !*rest)
            restart_leave_environment();
    }
    is_recording = folder && write_start(folder);
    if (!is_recording)
        return;
    SYSTEM(SYS_uname, &system);
    WRITE("start", program_path, NUMBER(SYSTEM(SYS_getppid)), absolute(""), system.nodename);
    for (char **setting = settings; *setting; setting++)
        for (size_t i = 0; i < COUNT_OF(recorded_variables); i++)
            if (text_after(*setting, recorded_variables[i]))
                WRITE("setting", *setting);
}

/* glibc 2.17 crashes on a version above its own, and on aarch64, 2.35 and later refuse version 1.
 * Version 2 changed nothing that this module uses. */
EXPORTED unsigned la_version(unsigned version)
{
    if (version < 2)
        return 1;
    return 2;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name):
// link.h's types
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    search.flag = flag;
    if (flag == LA_SER_ORIG) {
        search.name[0] = '\0';
        const char *wanted = name;
        if (text_find(name, "/") && *name != '$')
            wanted = absolute(name);
        text_append(search.name, sizeof search.name, wanted);
        search.user = object_path(objects_at(*cookie));
        WRITE_ONCE("ask", search.user, search.name);
    }
    return (char *)name;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    bool is_program = !objects_at(0);
    const ElfW(Phdr) *segments = NULL;
    if (is_program && loader_base)
        segments = program_segments;
    struct object *object = objects_add(map, segments, program_segment_count);
    if (object)
        *cookie = (uintptr_t)(object - objects_at(0));
    else
        *cookie = UINTPTR_MAX;
    is_adding = has_new_objects = true;
    if (search.name[0] && *map->l_name) {
        if (write_count(record_hash(2, map->l_name)) == 1)
            WRITE("load", search.user, search.name, absolute(map->l_name), NUMBER(search.flag));
        search.name[0] = '\0';
    }
    if (object && space == LM_ID_BASE)
        static_tls_add(object);
    if (object && object->library)
        return LA_FLG_BINDFROM | LA_FLG_BINDTO;
    return LA_FLG_BINDFROM;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    struct object *object = objects_at(*cookie);
    if (!object || !object->map || !*cookie)
        return 0;
    /* A dlopen has failed on a dependency. A second try may succeed. */
    if (is_adding && WRITE_ONCE("drop", absolute(object->map->l_name)))
        write_forget(record_hash(2, object->map->l_name));
    object->map = NULL;
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_ACT_CONSISTENT && cookie) {
        is_adding = false;
        static_tls_finish_start();
        allocator_finish_start();
    }
}

static void redirect_new_objects(void)
{
    if (has_new_objects && !is_adding && is_recording) {
        has_new_objects = false;
        calls_redirect_slots();
    }
}

EXPORTED void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    WRITE("main");
    redirect_new_objects();
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user,
                                uintptr_t *definer, unsigned *flags, const char *name)
{
    (void)index;
    const struct object *owner = objects_at(*definer);
    /* Nothing tells when a dlopen has finished, but a dlsym usually follows. */
    if (*flags & LA_SYMB_DLSYM) {
        redirect_new_objects();
        uintptr_t address = allocator_look_up(name, symbol->st_value);
        if (address != symbol->st_value)
            return address;
    }
    if (!is_recording || !owner || !owner->library || *user == *definer ||
        ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return symbol->st_value;
    return calls_watch(owner, name, symbol->st_value);
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
