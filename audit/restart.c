/* Starts the program again, before any of it has run, in a way that it cannot tell. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "audit.h"

#define RESERVE_SETTING "CUWHY_TLS="
#define TUNABLES_SETTING "GLIBC_TUNABLES="
#define OWN_FILE "/proc/self/exe"

static char **arguments, **settings;
static size_t setting_count, reserve;

void restart_prepare(char **given, char **environment)
{
    arguments = given;
    settings = environment;
    while (settings[setting_count])
        setting_count++;
    const char *number = NULL;
    if (setting_count >= 2)
        number = text_after(settings[setting_count - 2], RESERVE_SETTING);
    if (!number)
        return;
    reserve = text_number(number);
    /* The two settings of the restart go again. Some runtimes look for the auxiliary vector behind
     * the environment, so their room becomes an entry of it. */
    setting_count -= 2;
    settings[setting_count] = NULL;
    settings[setting_count + 1] = system_pointer(AT_IGNORE);
}

size_t restart_reserve(void)
{
    return reserve;
}

size_t restart_users_tunable(void)
{
    size_t value = TLS_TUNABLE_DEFAULT;
    for (const char *rest = text_setting(settings, TUNABLES_SETTING);
         rest && (rest = text_find(rest, TLS_TUNABLE "="));)
        value = text_number(rest);
    return value;
}

/* Terminated, in memory that is never given back. NULL if it cannot be read. */
static char *read_own(const char *path, size_t most, size_t *size)
{
    long address = SYSTEM(SYS_mmap, 0, most + 1, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    long descriptor = SYSTEM(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long got = 0;
    for (*size = 0; address >= 0 &&
                    (got = SYSTEM(SYS_read, descriptor, address + (long)*size, most - *size)) > 0;)
        *size += (size_t)got;
    SYSTEM(SYS_close, descriptor);
    if (address < 0 || got < 0 || *size == most)
        return NULL;
    return system_pointer((uintptr_t)address);
}

bool restart_would_show(void)
{
    static const char *status;
    if (!status)
        status = read_own("/proc/self/status", 1 << 16, &(size_t){0});
    return status && !text_find(status, "TracerPid:\t0\n");
}

static char **new_list(size_t count)
{
    long address = SYSTEM(SYS_mmap, 0, (count + 1) * sizeof(char *), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (address < 0)
        return NULL;
    return system_pointer((uintptr_t)address);
}

static bool is_own_file(const char *path)
{
    struct stat own = {0};
    struct stat other = {0};
    return SYSTEM(SYS_newfstatat, AT_FDCWD, OWN_FILE, &own) == 0 &&
           SYSTEM(SYS_newfstatat, AT_FDCWD, path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

/* The loader itself was run, and has taken its own arguments out of the list. */
static void execute_loader(char **environment)
{
    size_t size;
    char *line = read_own("/proc/self/cmdline", 8 << 20, &size);
    char **words = new_list(size);
    if (!line || !words)
        return;
    for (size_t at = 0, count = 0; at < size; at += text_length(line + at) + 1)
        words[count++] = line + at;
    if (is_own_file(line))
        SYSTEM(SYS_execve, line, words, environment);
    SYSTEM(SYS_execve, OWN_FILE, words, environment);
}

/* The path that was executed gives the process its name, so a link or a script is executed again,
 * and not what it led to. */
static void execute(char **environment)
{
    if (!loader_base) {
        execute_loader(environment);
        return;
    }
    if (executed_path && is_own_file(executed_path))
        SYSTEM(SYS_execve, executed_path, arguments, environment);
    /* The kernel has put the interpreter, and at most one option, before a script's path. */
    for (size_t i = 1; executed_path && i <= 2 && arguments[i]; i++)
        if (text_equal(arguments[i], executed_path))
            SYSTEM(SYS_execve, executed_path, arguments + i, environment);
    SYSTEM(SYS_execve, program_path, arguments, environment);
}

void restart_with_reserve(size_t size)
{
    char own[64] = RESERVE_SETTING;
    char tunable[96] = TUNABLES_SETTING TLS_TUNABLE "=";
    char **environment = new_list(setting_count + 2);
    if (!environment)
        return;
    text_append(own, sizeof own, NUMBER(size));
    text_append(tunable, sizeof tunable, NUMBER(restart_users_tunable() + size));
    for (size_t i = 0; i < setting_count; i++)
        environment[i] = settings[i];
    environment[setting_count] = own;
    environment[setting_count + 1] = tunable; /* the loader reads every setting of that name */
    write_take_back();
    execute(environment);
    write_remove_mark(RECORD_ALL_WRITTEN);
}

/* cuwhy has put this module last in LD_AUDIT. */
bool restart_leave_environment(void)
{
    static char instead[] = "CUWHY_UNTRACED=1";
    char **setting = settings;
    while (*setting && !text_after(*setting, "LD_AUDIT="))
        setting++;
    if (!*setting)
        return false;
    char *last = NULL;
    for (char *at = *setting; *at; at++)
        if (*at == ':')
            last = at;
    if (last)
        *last = '\0';
    else
        *setting = instead; /* to glibc 2.17, even an empty list means auditing */
    return true;
}

void restart_untraced(const char *library)
{
    if (!restart_leave_environment())
        return;
    WRITE("untraced", library);
    execute(settings);
}
