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
void *system_pointer(uintptr_t address);
size_t text_length(const char *text);
/* What follows `prefix`, or NULL. */
const char *text_after(const char *text, const char *prefix);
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
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WRITE(...) write_line(FIELDS(__VA_ARGS__))
#define WRITE_ONCE(...) write_line_once(FIELDS(__VA_ARGS__))
/* NULL when it cannot be made. */
struct progress *write_map_progress(void);

/* objects.c */
struct object {
    const struct link_map *map; /* NULL once it is unloaded */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *library; /* its name in the table `traced-calls`, or NULL */
    bool is_redirected;
};
struct object *objects_add(const struct link_map *map, const ElfW(Phdr) * segments, size_t count);
/* NULL past the last. */
struct object *objects_at(size_t index);
struct object *objects_holding(uintptr_t address);
const char *object_path(const struct object *object);
const ElfW(Phdr) * object_segment(const struct object *object, unsigned type);
uintptr_t object_tag(const struct object *object, long tag);
void *object_export(const struct object *object, const char *name);
const ElfW(Sym) * object_definition(const struct object *object, const char *name);
/* The next relocation of this type from `*at` on, with its symbol's name. */
const ElfW(Rela) *
    object_relocation(const struct object *object, unsigned type, size_t *at, const char **name);

/* calls.c */
const char *calls_library_of(const char *path);
/* The address that callers should get for a function of `owner`. */
uintptr_t calls_watch(const struct object *owner, const char *name, uintptr_t address);
/* Code built with -fno-plt calls through GOT slots, which the loader fills without calling
 * la_symbind64. */
void calls_redirect_slots(void);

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
/* Whether the start-up can go on under audit with this library loaded. */
bool static_tls_fits(const struct object *object);

/* main.c */
extern char program_path[];
extern uintptr_t page_size, loader_base;
extern bool has_extra_tls;
