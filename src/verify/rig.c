#include "verify/rig.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/arena.h"
#include "base/pattern.h"
#include "base/progress.h"
#include "facts/statuses.h"

/* Below this, a library may fail in any way for want of memory. */
#define LITTLE_MEMORY (256L << 20)
enum { DEVICE_ALIGNMENT = 512 };

void rig_begin(struct rig *rig, const char *name_format, ...)
{
    const char *name = STR_FORMAT_REST(name_format);
    rig->test = ARENA_NEW(struct gpu_test);
    *rig->test = (struct gpu_test){name, rig->layer, rig->library->path, rig->gpu.number};
    rig->tally = (struct tally){.excess = -1};
    rig->random = rig->verification->seed << 32 | crc32(0, (const Bytef *)name, (uInt)strlen(name));
    rig->pool_used = 0;
    remote_free_all(&rig->remote);
    progress_show(-1, "GPU %d: %s", rig->gpu.number, name);
}

bool rig_ok(const struct rig *rig)
{
    return rig->test->end == TEST_COMPLETED;
}

bool rig_is_alive(const struct rig *rig)
{
    return rig->remote.pid && rig->pool;
}

void rig_stop(struct rig *rig, enum gpu_test_end end, const char *format, ...)
{
    if (!rig_ok(rig))
        return;
    rig->test->end = end;
    rig->test->problem = STR_FORMAT_REST(format);
}

void rig_name_call(struct rig *rig, const char *name)
{
    if (rig_ok(rig))
        rig->test->call = name;
}

/* Work on a GPU goes on after its call has returned, and a later call meets its fault. */
static const char *culprit(const struct rig *rig, const char *name)
{
    bool only_waits = str_equal(name, "cuCtxSynchronize") && rig->test->call;
    return only_waits ? str_format("the work of %s", rig->test->call) : name;
}

int rig_try(struct rig *rig, const char *name, const long *arguments, size_t count)
{
    int status = -1;
    if (!rig_ok(rig))
        return status;
    enum remote_result result = remote_call(&rig->remote, name, arguments, count, &status);
    if (result == REMOTE_CRASHED || result == REMOTE_HUNG)
        rig_stop(rig, result == REMOTE_HUNG ? TEST_HUNG : TEST_CRASHED, "%s %s", culprit(rig, name),
                 rig->remote.problem);
    return result == REMOTE_DONE ? status : -1;
}

static bool is_nearly_full(struct rig *rig)
{
    long *sizes = rig_host(rig, 2 * sizeof *sizes);
    return TRY(rig, "cuMemGetInfo_v2", rig_at(rig, sizes), rig_at(rig, sizes + 1)) == 0 &&
           sizes[0] < LITTLE_MEMORY;
}

void rig_call(struct rig *rig, const char *name, const long *arguments, size_t count)
{
    int status = rig_try(rig, name, arguments, count);
    if (!status || !rig_ok(rig))
        return;
    if (status < 0) {
        rig_stop(rig, TEST_SKIPPED, "this release has no %s", name);
        return;
    }
    const char *status_name = row_text(status_of_call(name, status), "name");
    const struct row *excuse = table_match("verify-statuses", "pattern", status_name);
    bool is_full = is_nearly_full(rig);
    if (rig->context && TRY(rig, "cuCtxSynchronize", 0) > 0)
        rig->pool = 0; /* such an error stays with the context */
    rig_stop(rig,
             is_full || row_is(excuse, "means", "busy") ? TEST_BUSY
             : excuse                                   ? TEST_SKIPPED
                                                        : TEST_FAILED,
             "%s returned %d%s%s", culprit(rig, name), status,
             status_name ? str_format(" (%s)", status_name) : "",
             is_full ? ", with the GPU's memory nearly full" : "");
    rig->test->call = str_or(rig->test->call, name);
    rig->test->status = status;
}

long rig_make(struct rig *rig, const char *name, const long *arguments, size_t count)
{
    long *made = rig_host(rig, sizeof *made);
    long *words = memcpy(arena_array(count, sizeof *words), arguments, count * sizeof *words);
    words[0] = rig_at(rig, made);
    rig_call(rig, name, words, count);
    return *made;
}

void *rig_host(struct rig *rig, size_t size)
{
    return remote_alloc(&rig->remote, size);
}

long rig_at(const struct rig *rig, const void *host)
{
    return remote_address(&rig->remote, host);
}

long rig_scalar(struct rig *rig, const struct number_format *format, double value)
{
    void *scalar = rig_host(rig, format->size);
    number_store(format, scalar, 0, value);
    return rig_at(rig, scalar);
}

long rig_text(struct rig *rig, const char *text)
{
    return rig_at(rig, memcpy(rig_host(rig, strlen(text) + 1), text, strlen(text) + 1));
}

long rig_device(struct rig *rig, size_t size)
{
    size_t start = rig->pool_used;
    if (size > rig->pool_size - start)
        rig_stop(rig, TEST_SKIPPED, "it would take more than %zu MiB", rig->pool_size >> 20);
    else
        rig->pool_used += (size + DEVICE_ALIGNMENT - 1) / DEVICE_ALIGNMENT * DEVICE_ALIGNMENT;
    return rig->pool + (long)start;
}

long rig_poisoned(struct rig *rig, size_t size)
{
    long device = rig_device(rig, size);
    CALL(rig, "cuMemsetD8_v2", device, POISON, (long)size);
    return device;
}

long rig_upload(struct rig *rig, const void *host, size_t size)
{
    long device = rig_device(rig, size);
    CALL(rig, "cuMemcpyHtoD_v2", device, rig_at(rig, host), (long)size);
    return device;
}

void *rig_download(struct rig *rig, long device, size_t size)
{
    void *host = memset(rig_host(rig, size), POISON, size);
    CALL(rig, "cuCtxSynchronize", 0);
    CALL(rig, "cuMemcpyDtoH_v2", rig_at(rig, host), device, (long)size);
    return host;
}

static bool is_poison(double value)
{
    static const struct number_format *const formats[] = {&fp64, &fp32, &fp16, &bf16};
    union {
        double wide;
        float single;
        uint16_t half;
    } poison;
    memset(&poison, POISON, sizeof poison);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (value == number_load(formats[i], &poison, 0))
            return true;
    return value == 0x7b7b7b7b;
}

void rig_expect(struct rig *rig, double got, double wanted, double allowed)
{
    struct tally *tally = &rig->tally;
    double error = isnan(got) ? INFINITY : fabs(got - wanted);
    tally->count++;
    if (error == 0 && tally->excess >= 0)
        return;
    double excess = allowed > 0 ? error / allowed : error > 0 ? 1 + error : 0;
    if (!(error <= allowed)) {
        tally->wrong++;
        tally->unwritten += is_poison(got);
    }
    if (!(excess <= tally->excess))
        *tally = (struct tally){tally->count, tally->wrong, tally->unwritten, excess,
                                got,          wanted,       allowed};
}

size_t rig_expect_same(struct rig *rig, const struct number_format *format, const void *outputs,
                       size_t size, size_t stride, size_t count)
{
    size_t first = 0;
    size_t differing = 0;
    double widest = 0;
    double largest = 0;
    rig->test->digest = crc32_z(rig->test->digest, outputs, size);
    for (size_t run = 1; run < count; run++) {
        const char *other = (const char *)outputs + run * stride;
        if (memcmp(outputs, other, size) == 0)
            continue;
        first = differing++ ? first : run;
        for (size_t i = 0; i < size / format->size; i++) {
            double value = number_load(format, outputs, i);
            widest = fmax(widest, fabs(number_load(format, other, i) - value));
            largest = fmax(largest, fabs(value));
        }
    }
    if (differing && !rig->test->unrepeatable) {
        rig->test->unrepeatable =
            str_format("%zu of %zu repeats gave other bits than the first run, by up to %.2g of "
                       "the largest value",
                       differing, count - 1, widest / largest);
        rig->test->is_rare = differing * 100 < count;
    }
    return first;
}

static const char *describe_wrong(const struct tally *tally)
{
    const char *share = tally->count == 1
                            ? "it is"
                            : str_format("%zu of %zu values are", tally->wrong, tally->count);
    if (tally->unwritten == tally->wrong)
        return str_format("%s left unwritten", share);
    double error = fabs(tally->got - tally->wanted);
    double scale = tally->wanted != 0 ? fabs(tally->wanted) : 1;
    return str_format("%s wrong: %.17g for %.17g, a%s error of %.2g where %s", share, tally->got,
                      tally->wanted, tally->wanted != 0 ? " relative" : "n", error / scale,
                      tally->allowed > 0
                          ? str_format("rounding allows %.2g", tally->allowed / scale)
                          : "the result is exact");
}

bool rig_end(struct rig *rig)
{
    struct gpu_test *test = rig->test;
    const struct tally *tally = &rig->tally;
    if (tally->count) {
        test->error = str_format("%.6g", fabs(tally->got - tally->wanted));
        test->allowed = str_format("%.6g", tally->allowed);
    }
    if (tally->wrong)
        test->wrong = describe_wrong(tally);
    VEC_PUSH(rig->verification->tests, test);
    return rig_ok(rig);
}
