/* One probe on one GPU, and the test that is under way. Once a call has failed, the test's later
 * calls do nothing, so a test is written straight through and asks `rig_ok` before it judges. */
#pragma once

#include "evidence/evidence.h"
#include "process/remote.h"
#include "verify/numbers.h"

enum { POISON = 0x7b }; /* bytes of it are a huge finite number in every format */

/* The values that a test has compared. */
struct tally {
    size_t count, wrong, unwritten;
    double excess; /* of the worst value: its error over what is allowed */
    double got, wanted, allowed;
};

struct rig {
    struct verification *verification;
    struct remote remote;
    struct tested_gpu gpu;
    int processor_count;
    long context;
    long pool; /* the one allocation on the GPU */
    size_t pool_size, pool_used;
    long kernels; /* the module of kernels.ptx */

    const char *layer;
    const struct object *library;
    long handle; /* the library's own */
    int version; /* as the library states it */

    struct gpu_test *test;
    struct tally tally;
    uint64_t random; /* follows from the seed and the test's name alone */
};

/* It frees the memory of the test before. */
void rig_begin(struct rig *rig, const char *name_format, ...) PRINTF_LIKE(2, 3);
/* Records the test. False unless it ran to its end. */
bool rig_end(struct rig *rig);
bool rig_ok(const struct rig *rig);
/* Whether the probe and its context can take another test. */
bool rig_is_alive(const struct rig *rig);
void rig_stop(struct rig *rig, enum gpu_test_end end, const char *format, ...) PRINTF_LIKE(3, 4);

#define WORDS(...) (const long[]){__VA_ARGS__}, sizeof((long[]){__VA_ARGS__}) / sizeof(long)
/* A status other than 0 ends the test. */
#define CALL(rig, name, ...) rig_call(rig, name, WORDS(__VA_ARGS__))
/* For the routine that the test is about. */
#define TEST(rig, name, ...) (rig_name_call(rig, name), CALL(rig, name, __VA_ARGS__))
/* Returns the status instead, or -1. */
#define TRY(rig, name, ...) rig_try(rig, name, WORDS(__VA_ARGS__))
/* For a function whose first argument receives a handle or a number. */
#define MAKE(rig, name, ...) rig_make(rig, name, WORDS(0, __VA_ARGS__))
void rig_call(struct rig *rig, const char *name, const long *arguments, size_t count);
int rig_try(struct rig *rig, const char *name, const long *arguments, size_t count);
long rig_make(struct rig *rig, const char *name, const long *arguments, size_t count);
void rig_name_call(struct rig *rig, const char *name);

/* Host memory that the probe can reach, at `rig_at`. */
void *rig_host(struct rig *rig, size_t size);
long rig_at(const struct rig *rig, const void *host);
long rig_scalar(struct rig *rig, const struct number_format *format, double value);
long rig_text(struct rig *rig, const char *text);

/* Memory on the GPU. */
long rig_device(struct rig *rig, size_t size);
long rig_poisoned(struct rig *rig, size_t size);
long rig_upload(struct rig *rig, const void *host, size_t size);
void *rig_download(struct rig *rig, long device, size_t size);

/* With `allowed` 0, the two must be equal. */
void rig_expect(struct rig *rig, double got, double wanted, double allowed);
/* `outputs` holds `count` results of the same work, `stride` bytes apart. Returns the number of the
 * first that differs from the first of all, or 0. */
size_t rig_expect_same(struct rig *rig, const struct number_format *format, const void *outputs,
                       size_t size, size_t stride, size_t count);
