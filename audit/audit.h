/* The audit module's parts. It runs inside other people's programs, so it has no libc, no TLS, no
 * locks and no descriptor that stays open, and it leaves errno and the vector registers alone. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#include "record.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* system.c */
long system_call(long number, long a, long b, long c, long d, long e, long f);
#define SYSTEM(...) SYSTEM_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_(number, a, b, c, d, e, f, ...)                                                     \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
bool system_can_read(uintptr_t address);
static inline void *system_pointer(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    return (void *)address;
}
static inline uintptr_t this_thread(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}
size_t text_length(const char *text);
/* What follows `prefix`, or NULL. */
const char *text_after(const char *text, const char *prefix);
/* What follows `part` in `text`, or NULL. */
const char *text_find(const char *text, const char *part);
/* The value of the setting that starts with `prefix`, or NULL. */
const char *text_setting(char **settings, const char *prefix);
/* Decimal, or octal or hexadecimal as in C. */
size_t text_number(const char *text);
bool text_equal(const char *a, const char *b);
/* A final * in the pattern matches any ending. */
bool text_fits(const char *pattern, const char *text);
/* Truncates what does not fit. */
void text_append(char *buffer, size_t size, const char *text);
struct digits {
    char text[24];
};
struct digits text_digits(long number);
#define NUMBER(number) text_digits((long)(number)).text

/* write.c */
bool write_start(const char *folder);
/* How often this key has been counted, this time included; 0 when there is no room for it. */
unsigned write_count(uint64_t key);
/* `mark` is RECORD_ALL_WRITTEN or RECORD_WITHIN_LIMITS. */
void write_remove_mark(const char *mark);
void write_line(const char *const *fields);
/* Makes it the only line of the process's file with this suffix. */
void write_replace(const char *suffix, const char *const *fields);
/* The time, as the lines have it. */
long write_now(void);
/* False when that line is there already. */
bool write_line_once(const char *const *fields);
void write_forget(uint64_t key);
/* Removes all that this program has written. */
void write_take_back(void);
bool write_has_mark(const char *mark);
/* A connection to a socket of cuwhy's in the folder of records, or -1. */
long write_connect(const char *name, long patience_seconds);
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WRITE(...) write_line(FIELDS(__VA_ARGS__))
#define WRITE_ONCE(...) write_line_once(FIELDS(__VA_ARGS__))
/* NULL when it cannot be made. */
struct progress *write_map_progress(void);
/* Shares a file that cuwhy has made. NULL when it cannot. */
void *write_map_file(const char *path, size_t size);
const char *write_folder(void);

/* objects.c */
struct object {
    const struct link_map *map; /* NULL once it is unloaded */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *library; /* its name in the table `traced-calls`, or NULL */
    const ElfW(Rela) * relocations;
    size_t relocation_count;
    bool is_redirected;
    /* For static_tls.c. */
    bool is_from_start, has_static_tls;
    bool awaits_tls;      /* it reaches TLS that no loaded object defines */
    ElfW(Rela) * pinning; /* what the loader takes for its relocations */
};
struct object *objects_add(const struct link_map *map, const ElfW(Phdr) * segments, size_t count);
/* NULL past the last. */
struct object *objects_at(size_t index);
struct object *objects_holding(uintptr_t address);
const char *object_path(const struct object *object);
const ElfW(Phdr) * object_segment(const struct object *object, unsigned type);
uintptr_t object_tag(const struct object *object, long tag);
/* What a tag of the dynamic section points to, or NULL. */
void *object_table(const struct object *object, long tag);
/* Also where the loader has made the memory read-only. */
bool object_write(const struct object *object, uintptr_t *place, uintptr_t value);
bool object_exports_tls(const struct object *object);
void *object_export(const struct object *object, const char *name);
const ElfW(Sym) * object_definition(const struct object *object, const char *name);
/* The next relocation of this type from `*at` on, with its symbol's name. */
const ElfW(Rela) *
    object_relocation(const struct object *object, unsigned type, size_t *at, const char **name);
/* The same, for the slots through which it calls other objects' functions. */
const ElfW(Rela) * object_import(const struct object *object, size_t *at, const char **name);

/* calls.c */
const char *calls_library_of(const char *path);
/* The address that callers should get for a function of `owner`. */
uintptr_t calls_watch(const struct object *owner, const char *name, uintptr_t address);
/* Code built with -fno-plt calls through GOT slots, which the loader fills without calling
 * la_symbind64. */
void calls_redirect_slots(void);

/* kernels/hooks.c; the table `kernel-calls` gives each of the driver's functions its event. */
enum kernel_event {
    OTHER_CALL,
    ASK_CONTEXT, /* nothing is noted, but a runtime asks this at each launch */
    START,
    LAUNCH,
    LAUNCH_CONFIGURED,
    LAUNCH_COOPERATIVE,
    LAUNCH_GRAPH,
    LOAD_CODE,
    LOAD_FILE,
    UNLOAD,
    GET_FUNCTION,
    GET_KERNEL,
    GET_FORM,
    GET_VARIABLE,
    ALLOCATE,
    ALLOCATE_ROWS,
    ALLOCATE_IN_STREAM,
    ALLOCATE_FROM_POOL,
    FREE,
    MAP,
    UNMAP,
    SHARE,
    EXPORT_MAPPING,
    IMPORT_MAPPING,
    SET_POINTER_ATTRIBUTE,
    ASK_FREE_MEMORY,
    COPY,
    MAKE_SURFACE,
    MAKE_EVENT,
    RECORD_EVENT,
    MAKE_STREAM,
    DESTROY_STREAM,
    BEGIN_CAPTURE,
    END_CAPTURE,
    AWAIT_STREAM,
    AWAIT_DEFAULT_STREAM,
    AWAIT_CONTEXT,
    MAKE_CONTEXT,
    DESTROY_CONTEXT,
    RETAIN_CONTEXT,
    RELEASE_CONTEXT,
};
struct call {
    uintptr_t target;
    const long *registers;
    const long *stack; /* NULL for a function that takes nothing from it */
    enum kernel_event event;
    bool is_per_thread; /* stream 0 is the thread's own */
};
enum kernel_event kernels_event_of(const char *name);
/* Makes a call of the driver's. */
long kernels_pass(const struct call *call, const struct object *library);
/* Whether this thread is in a call that the module itself has made of the driver. */
bool kernels_are_calling(void);

/* call.c */
/* From 0. Only for a function whose arguments are all integers or pointers. */
static inline uintptr_t call_argument(const struct call *call, size_t index)
{
#if defined(__x86_64__)
    enum { IN_REGISTERS = 6 };
#else
    enum { IN_REGISTERS = 8 };
#endif
    if (index < IN_REGISTERS)
        return (uintptr_t)call->registers[index];
    return (uintptr_t)call->stack[index - IN_REGISTERS];
}
long call_make(const struct call *call);

/* thunks.S has one entry for each slot. */
extern const char thunks[] __attribute__((visibility("hidden")));
long calls_pass(size_t index, const long *registers, const long *stack, uintptr_t caller);

/* gpu.c */
void gpu_start(const struct object *library);
/* This thread's GPU, or -1. */
int gpu_current(void);
struct uuid {
    char text[40];
};
/* Empty when it is not known. */
struct uuid gpu_uuid(int device);
/* Of this thread's GPU. Both stay as they are when it cannot be told. */
void gpu_ask_memory(size_t *free, size_t *total);
void gpu_note_switch(void);
void gpu_note_use(void);
void gpu_note_join(void);
void gpu_note_buffer(const char *call, long buffer);

/* memory.c. The calls are the driver's. */
const struct memory_call *memory_call_named(const char *name);
void memory_before(const struct memory_call *call, const long *arguments);
void memory_after(const struct memory_call *call, const char *name, const long *arguments,
                  int status);

/* static_tls.c */
/* For each object of the program's own namespace, before it is relocated. It may not return. */
void static_tls_add(struct object *object);
/* Once the first objects are relocated. Later calls do nothing. */
void static_tls_finish_start(void);

/* restart.c */
#define TLS_TUNABLE "glibc.rtld.optional_static_tls"
enum { TLS_TUNABLE_DEFAULT = 512 };
/* Takes what a restart has added out of the environment. */
void restart_prepare(char **given, char **environment);
/* The static TLS that this start has beyond what the user asked for. */
size_t restart_reserve(void);
size_t restart_users_tunable(void);
/* Whether a debugger or a tracer would tell of the exec. */
bool restart_would_show(void);
/* These two return only if they fail. */
void restart_with_reserve(size_t size);
void restart_untraced(const char *library);
/* Takes the module out of LD_AUDIT, for the programs that this one executes. */
bool restart_leave_environment(void);

/* allocator.c */
/* The address that a look-up by name should give. */
uintptr_t allocator_look_up(const char *name, uintptr_t address);
void allocator_finish_start(void);

/* terminal.c */
/* Before a call that asks about the terminal's jobs, or that changes it. */
void terminal_take(int descriptor, bool changes_it);
/* After tcgetattr. */
void terminal_correct_modes(int descriptor, void *answer);

/* main.c */
extern char program_path[];
extern uintptr_t page_size, loader_base;
extern const char *executed_path; /* as exec was given it */
