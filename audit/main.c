/* The loader's auditing interface; see rtld-audit(7). */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "audit.h"

#define EXPORTED __attribute__((visibility("default")))

char program_path[PATH_MAX];
uintptr_t page_size, loader_base;
bool has_extra_tls;

static const char *const recorded_variables[] = {
#include "traced-variables.inc"
};

static char **arguments, **settings;
static const ElfW(Phdr) * program_segments;
static size_t program_segment_count;
static bool is_recording, has_started, is_adding, has_new_objects;

/* The search in progress. The loader's lock guards it. */
static struct {
    char name[PATH_MAX];
    const char *user;
    unsigned flag;
} search;

/* What follows `part` in `text`, or NULL. */
static const char *find(const char *text, const char *part)
{
    for (; *text; text++)
        if (text_after(text, part))
            return text_after(text, part);
    return NULL;
}

static char **setting_of(const char *prefix)
{
    for (char **setting = settings; *setting; setting++)
        if (text_after(*setting, prefix))
            return setting;
    return NULL;
}

static void read_auxiliary_vector(void)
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

__attribute__((constructor)) static void start(int count, char **given, char **environment)
{
    static struct utsname system;
    arguments = given;
    settings = environment;
    if (!count || !settings)
        return;
    char **folder = setting_of(RECORD_VARIABLE "=");
    read_auxiliary_vector();
    char **tunables = setting_of("GLIBC_TUNABLES=");
    has_extra_tls = tunables && find(*tunables, RECORD_TLS_TUNABLE);
    /* Without a base, the loader itself was run, and has moved the program's name to the front. */
    if (!loader_base ||
        SYSTEM(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program_path, PATH_MAX - 1) < 0)
        text_append(program_path, PATH_MAX, absolute(arguments[0]));
    is_recording = folder && write_start(*folder + sizeof RECORD_VARIABLE);
    if (!is_recording)
        return;
    SYSTEM(SYS_uname, &system);
    WRITE("start", program_path, NUMBER(SYSTEM(SYS_getppid)), absolute(""), system.nodename);
    for (char **setting = settings; *setting; setting++)
        for (size_t i = 0; i < COUNT_OF(recorded_variables); i++)
            if (text_after(*setting, recorded_variables[i]))
                WRITE("setting", *setting);
}

/* Nothing of the program has run yet, so it can start again without this module, which cuwhy has
 * put last in LD_AUDIT. */
static void start_again_untraced(const char *library)
{
    if (!loader_base)
        return;
    char **list = setting_of("LD_AUDIT=");
    if (!list)
        return;
    char *end = *list + text_length("LD_AUDIT=");
    for (char *at = end; *at; at++)
        if (*at == ':')
            end = at;
    *end = '\0';
    WRITE("untraced", library);
    SYSTEM(SYS_execve, program_path, arguments, settings);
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
        if (find(name, "/") && *name != '$')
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
    if (object && !is_program && !has_started && space == LM_ID_BASE && !static_tls_fits(object))
        start_again_untraced(map->l_name);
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
        has_started = true;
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
    if (*flags & LA_SYMB_DLSYM)
        redirect_new_objects();
    if (!is_recording || !owner || !owner->library || *user == *definer ||
        ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return symbol->st_value;
    return calls_watch(owner, name, symbol->st_value);
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
