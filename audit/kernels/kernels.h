/* The module's watch over kernel launches. Under `run` it only remembers the last ones. Under
 * `verify` it also replays them, and for that it may take locks and wait. docs/kernels.md gives
 * the method. */
#pragma once

#include "../audit.h"
#include "question.h"

/* The values of cuda.h. */
enum { CUDA_OUT_OF_MEMORY = 2, CUDA_NOT_READY = 600, CUDA_IN_CAPTURE = 900 };
enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 };
/* Handles and the GPU's addresses. */
typedef uintptr_t word;

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    if (a < b)
        return a;
    return b;
}

/* basics.c */
/* Zeroed, and never freed; NULL if there is no room. */
void *memory_take(size_t size);
void *memory_map(size_t size);
void memory_unmap(void *memory, size_t size);
void memory_copy(void *to, const void *from, size_t size);
long time_us(void);
/* One turn of a loop that has waited since `start`. */
void time_pause(long start);
void basics_start(void);
/* A fork has its parent's locks, and nobody to release them. CUDA refuses to work there. */
bool is_forked(void);
void lock_take(int *lock);
void lock_release(int *lock);

/* driver.c: the driver's own functions, which are not watched. */
enum driver_function {
#define DRIVER_FUNCTION(name, version) name,
#include "driver.inc"
#undef DRIVER_FUNCTION
    DRIVER_FUNCTION_COUNT
};
void driver_start(const struct object *library);
bool driver_has(enum driver_function function);
int driver_call(enum driver_function function, const word arguments[11]);
#define W(pointer) ((word)(pointer))
#define DRIVER(function, ...) driver_call(function, (const word[11]){__VA_ARGS__})
word driver_context(void);
/* After such a status, every call in the context fails. */
bool driver_is_fault(int status);

/* ask.c */
struct plan {
    bool verifies, scans, synchronizes, dumps;
    uint64_t budget;
};
extern struct plan plan;
extern struct tally *tally;
void ask_start(void);
enum { LONGEST_PATH = 640 };
/* The path of one of this process's files. */
void ask_path(char *path, size_t size, const char *name);
/* The result is for the three that follow, which accept a failed one. */
long ask_begin(struct question question);
void ask_part(long socket, struct part part, const void *bytes);
void ask_name(long socket, const char *name);
/* False without an answer. `text` may be NULL. */
bool ask_end(long socket, struct answer *answer, const char **text);

/* image.c */
struct image {
    const unsigned char *code;
    size_t size;
    bool is_copy, is_examined;
    uint32_t flags;
    enum check_outcome refusal;
    const char *variables;
};
/* Both give NULL if there is no room. */
struct image *image_of_code(const void *code);
struct image *image_of_file(const char *path);
/* Asks cuwhy about it. */
void image_examine(struct image *image);
void image_drop_code(struct image *image);

/* code.c */
enum { MOST_LEARNT = 8, MOST_ARGUMENT_BYTES = 32768 };
struct kernel {
    const char *name; /* NULL if the driver does not tell */
    struct image *image;
    struct kernel *next;
    uint64_t launches;
    uint32_t number;
    /* The rest is for `verify`. */
    bool is_examined, is_unrepeatable;
    uint32_t flags;       /* KERNEL_ of question.h */
    uint64_t slow_serial; /* of the launch that outlasted the wait, or 0 */
    enum check_outcome refusal;
    unsigned first_checks, parameter_count;
    struct parameter {
        uint16_t offset, size;
    } * parameters;
    word learnt[MOST_LEARNT]; /* where it wrote, though no argument led there */
    unsigned learnt_count;
};
void code_start(void);
void code_note_image(word handle, struct image *image);
/* `name` is NULL for a handle that is only another form of its parent. */
void code_note_child(word handle, word parent, const char *name, bool is_contextless);
/* Before the unload; and after it. */
void code_forget(word handle);
void code_note_unload(void);
/* NULL past the limits. */
struct kernel *code_kernel(word handle);
/* Asks cuwhy about the kernel, once. */
void code_examine(struct kernel *kernel, word handle);
/* Calls `take` for each __device__ variable of its module. False if one cannot be found. */
bool code_variables(const struct kernel *kernel, word handle,
                    void (*take)(word start, size_t size));
/* One of the flags CODE_ of question.h. */
bool code_has(const struct kernel *kernel, uint32_t flag);

/* quiet.c: keeps other threads out of the driver, and waits until the GPU has nothing to do. */
void quiet_enter_call(void);
void quiet_leave_call(void);
/* Whether this thread has begun the quiet. */
bool quiet_is_mine(void);
void quiet_note_context(word context, int device, bool is_primary);
void quiet_note_stream(word stream);
/* For a stream that the program destroys. True if cuwhy will do that itself, once its work ends. */
bool quiet_keeps_stream(word stream);
void quiet_forget_context(word context);
/* 0 if it is not known. */
word quiet_primary_context(int device);
void quiet_begin_capture(void);
void quiet_end_capture(void);
bool quiet_has_captures(void);
bool quiet_is_capturing(word stream);
/* Either way, quiet_end must follow. The waits give 0, CUDA_NOT_READY or a fault. */
int quiet_begin(void);
void quiet_end(void);
int quiet_await(word stream);
/* Whether the last wait had any time; after one has run out, the next have none. */
bool quiet_has_just_waited(void);
int quiet_await_long(word stream);

/* regions.c: the program's allocations. */
enum region_use {
    REGION_OWN,     /* it may be saved and put back */
    REGION_WATCHED, /* it is read, to see that the kernel leaves it alone */
    REGION_FOREIGN,
};
struct region {
    word start, size, context, mapping;
    bool is_shared, is_variable;
    /* As of the last survey. */
    enum region_use use;
    enum check_outcome refusal; /* for a kernel that is given it */
};
void regions_add(word start, size_t size, word mapping);
void regions_remove(word start, size_t size);
void regions_share(word address);
void regions_share_mapping(word mapping);
void regions_forget_context(word context);
void regions_note_variable(word start);
/* The program has memory that cannot be put back, and so no launch is checked from now on. */
void regions_refuse(enum check_outcome why);
enum check_outcome regions_refusal(void);
/* Sorts out the regions for a launch in this context. It lasts until quiet_end. */
enum check_outcome regions_survey(const struct kernel *kernel, word handle);
struct region *regions_at(size_t index);
/* `*region` is NULL for a number that is no address of the GPU's. */
enum check_outcome regions_reach(word address, bool may_be_host, struct region **region);
bool regions_is_managed(word address);

/* workspace.c: cuwhy's own kernels and memory, in one context. */
enum { MOST_PIECES = 1 << 17, MOST_SCANNED_PIECES = 4096, MARKER_COUNT = 16384 };
struct piece {
    word address, size, other, hash;
};
struct hits {
    uint32_t first[SPECIAL_COUNT]; /* UINT32_MAX for none */
    uint32_t end;                  /* of what has changed */
};
enum own_kernel { KERNEL_HASH, KERNEL_COPY, KERNEL_SCAN, KERNEL_FENCE, OWN_KERNEL_COUNT };
struct workspace {
    word context, kernels[OWN_KERNEL_COUNT], pool, pool_size;
    struct pinned {
        struct piece pieces[MOST_PIECES];
        struct hits hits[MOST_SCANNED_PIECES][FLOAT_TYPE_COUNT];
        uint32_t markers[MARKER_COUNT];
    } * pinned;
    bool has_failed;
};
/* NULL if it has not been made. */
struct workspace *workspace_of(word context);
/* These two need a quiet GPU. */
struct workspace *workspace_make(word context);
bool workspace_reserve(struct workspace *workspace, uint64_t size);
uint64_t workspace_room(const struct workspace *workspace);
/* Gives the pool back, for a program that has run out of memory. */
bool workspace_release(word context);
bool workspace_holds(word address);
void workspace_forget(word context);
/* Runs a kernel on the first `count` pieces, and waits for it. */
int workspace_run(const struct workspace *workspace, enum own_kernel kernel, size_t count,
                  word stream);

/* launch.c */
struct launch {
    const struct call *call;
    struct kernel *kernel;
    word handle, stream, context;
    struct launch_shape shape;
    word parameters, extra;
    bool is_cooperative;
    uint64_t serial, number; /* among all launches, and among the kernel's */
    /* What has become of it. */
    bool is_made, is_replaying;
    int status, fault;
};
struct launch launch_read(const struct call *call);
word launch_handle(const struct call *call);
word launch_own_stream(const struct call *call);
/* The stream that this argument of the call stands for. */
word launch_stream(const struct call *call, word stream);
struct question launch_question(const struct launch *launch, enum question_kind kind);
/* Makes the program's own launch. */
void launch_make(struct launch *launch);
/* Makes it under `verify`, if that has not been done, and waits for it. */
enum check_outcome launch_finish(struct launch *launch);
/* The outcome for the status of one of the steps of a check. */
enum check_outcome launch_outcome(struct launch *launch, int status);

/* history.c: the last launches, and which of them are known to have ended. */
/* Gives its serial number. */
uint64_t history_add(const struct call *launch, const struct kernel *kernel, word context);
/* Has the GPU itself note the end of the launch. */
void history_mark(const struct launch *launch);
uint64_t history_serial(void);
/* The launches up to `serial` have ended, in this stream or, for 0, in all. */
void history_settle(word context, word stream, uint64_t serial);
void history_forget(void);
/* `launch` is the one that this thread is in, or NULL. */
void history_report_fault(int status, const struct launch *launch);

/* dump.c: the driver's core dump, which has the address of the instruction that faulted. */
void dump_start(void);
/* With dumps on, a fault shows only once its dump is written. Gives the true status. */
int dump_settle(int status, word context, word stream);

/* timing.c */
void timing_note_event(word event, unsigned flags);
void timing_note_record(word event);
/* Whether the program seems to be timing the launch that is due. */
bool timing_takes_launch(void);

/* prints.c */
void prints_start(const struct object *library);
/* How often the driver has printed. */
unsigned prints_count(void);

/* saved.c: the memory that a launch may change, in chunks, with a copy of those it can reach. */
struct chunk {
    word address, size;
    uint64_t before, first; /* hashes */
    word copy;              /* where `before` is; 0 if it is not saved */
    bool starts_region, is_changed, is_different;
};
struct saved {
    struct workspace *workspace;
    word stream;
    struct chunk *chunks; /* those with a copy come first */
    size_t count, copied_count;
    uint64_t spare; /* this far after each copy is room for another */
    unsigned char arguments[MOST_ARGUMENT_BYTES];
    size_t argument_size;
    struct pointer pointers[MOST_ARGUMENT_BYTES / 8];
    size_t pointer_count;
};
/* There is one, for the thread that has begun the quiet. `watches_all` is for a replay. */
enum check_outcome saved_take(struct launch *launch, bool watches_all, struct saved **taken);
/* Leaves the present hashes of the first `count` chunks in the workspace's pieces. */
int saved_hash(const struct saved *own, size_t count);
/* Sets `first` and `is_changed` of each chunk. */
int saved_compare(struct saved *own);
void saved_ask_arguments(const struct saved *own, long socket);
/* Sends some of the GPU's memory. */
void saved_ask_memory(const struct saved *own, long socket, struct part part, word from);

/* checks.c */
int checks_pass_launch(const struct call *call);

/* replay.c and not_finite.c */
bool replay_is_due(const struct launch *launch);
enum check_outcome replay_check(struct launch *launch);
void replay_note_cost(long microseconds);
bool not_finite_is_due(const struct launch *launch);
enum check_outcome not_finite_check(struct launch *launch);
void not_finite_note_copy(word start, size_t size);
