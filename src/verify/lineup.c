#include "verify/lineup.h"

#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "base/path.h"
#include "base/pattern.h"
#include "facts/libraries.h"
#include "facts/variables.h"
#include "process/child.h"

enum { PROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, LONGEST_NAME = 128 };
/* What the libraries' own code and workspaces take, beside the tests' data. */
#define HEADROOM (512L << 20)

const struct object *lineup_library(const struct lineup *lineup, const char *component)
{
    VEC_EACH_POINTER(object, lineup->process->objects)
        if (object->state == OBJECT_LOADED && !object->is_deleted &&
            str_equal(str_lower(library_stem(object_soname(object))),
                      str_format("lib%s", component)))
            return object;
    return NULL;
}

/* The probe has its own, which must fit its loader. */
static bool is_of_libc(const struct object *object)
{
    return object->via == VIA_INTERPRETER ||
           pattern_matches("^(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv)\\.so\\.\\d)$",
                           object_soname(object));
}

/* What it needs comes before it, and what it opens later after it. */
// NOLINTNEXTLINE(misc-no-recursion): each object is entered once
static void add_in_order(object_list *order, object_list *seen, const struct object *object)
{
    if (object->state != OBJECT_LOADED || object_list_has(*seen, object) || is_of_libc(object))
        return;
    VEC_PUSH(*seen, (struct object *)object);
    VEC_EACH(need, object->needs)
        if (!need->by_dlopen)
            add_in_order(order, seen, need->object);
    VEC_PUSH(*order, (struct object *)object);
    VEC_EACH(need, object->needs)
        if (need->by_dlopen)
            add_in_order(order, seen, need->object);
}

static object_list load_order(const struct object *library)
{
    object_list order = {0};
    add_in_order(&order, &(object_list){0}, library);
    return order;
}

static str_list preloads(const struct lineup *lineup)
{
    str_list paths = {0};
    object_list needed = {0};
    object_list seen = {0};
    VEC_EACH_POINTER(object, lineup->process->objects)
        if (object->via == VIA_PRELOAD && object->state == OBJECT_LOADED) {
            VEC_PUSH(paths, object->path);
            add_in_order(&needed, &seen, object);
        }
    VEC_EACH_POINTER(object, needed)
        str_list_add_once(&paths, object->path);
    return paths;
}

const char *lineup_key(const struct lineup *lineup, const struct object *library)
{
    str_list paths = {0};
    object_list order = load_order(library);
    VEC_EACH_POINTER(object, order)
        if (object->identity.component || object == library)
            str_list_add_once(&paths, object->real_path);
    str_list_add_once(&paths, lineup->driver->real_path);
    str_list_sort(paths);
    return str_format("%s %s", str_join(paths, " "), str_join(preloads(lineup), " "));
}

static str_list probe_environment(const struct lineup *lineup)
{
    str_list settings = {0};
    str_list own = environment_applied(lineup->environment).inherited;
    VEC_EACH_POINTER(setting, own)
        if (!row_is(table_match("verify-settings", "pattern", variable_name(setting)), "use",
                    "withheld"))
            VEC_PUSH(settings, setting);
    TABLE_EACH(row, "verify-settings")
        if (row_is(row, "use", "set"))
            environment_put(&settings,
                            str_format("%s=%s", row_text(row, "pattern"), row_text(row, "value")));
    /* The driver opens its other parts by name. */
    VEC_PUSH(settings, str_format("LD_LIBRARY_PATH=%s", path_folder(lineup->driver->path)));
    VEC_PUSH(settings, str_format("LD_PRELOAD=%s", str_join(preloads(lineup), ":")));
    return settings;
}

/* A library in a jar or a wheel is given a file in memory. */
static const char *reachable_path(const struct lineup *lineup, const struct object *object)
{
    static struct map held;
    struct fs_file file;
    if (fs_exists(fs_host(), object->path) || !fs_open(lineup->fs, object->path, &file, NULL))
        return object->path;
    if (!map_get(&held, object->path)) {
        struct bytes content = fs_map(&file);
        map_put(&held, object->path,
                str_format("/proc/%d/fd/%d", getpid(), child_hold_in_memory(content)));
        fs_unmap(content);
    }
    fs_close(&file);
    return map_get(&held, object->path);
}

static void open_files(const struct lineup *lineup, struct rig *rig, const struct object *library)
{
    object_list order = load_order(library);
    VEC_EACH_POINTER(object, order) {
        enum remote_result result =
            rig_ok(rig) ? remote_open(&rig->remote, reachable_path(lineup, object)) : REMOTE_DONE;
        if (result == REMOTE_CRASHED)
            rig_stop(rig, TEST_CRASHED, "loading %s %s", object->path, rig->remote.problem);
        else if (result == REMOTE_HUNG)
            rig_stop(rig, TEST_HUNG, "loading %s %s", object->path, rig->remote.problem);
        else if (result == REMOTE_ABSENT && object == library)
            rig_stop(rig, TEST_SKIPPED, "it does not load: %s", rig->remote.problem);
    }
}

static bool end_if_failed(struct rig *rig)
{
    return rig_ok(rig) || rig_end(rig);
}

static void list_gpus(struct rig *rig, struct verification *verification)
{
    enum { MOST_GPUS = 1024 };
    long count = MAKE(rig, "cuDeviceGetCount", 0);
    for (int i = 0; rig_ok(rig) && i < count && i < MOST_GPUS; i++) {
        char *name = rig_host(rig, LONGEST_NAME + 1);
        long major = MAKE(rig, "cuDeviceGetAttribute", CAPABILITY_MAJOR, i);
        long minor = MAKE(rig, "cuDeviceGetAttribute", CAPABILITY_MINOR, i);
        TRY(rig, "cuDeviceGetName", rig_at(rig, name), LONGEST_NAME, i);
        VEC_PUSH(verification->gpus, (struct tested_gpu){i, (int)(10 * major + minor),
                                                         *name ? str_copy(name) : "unknown model"});
    }
}

bool lineup_start(const struct lineup *lineup, struct rig *rig, struct verification *gpus)
{
    struct error error;
    remote_end(&rig->remote);
    *rig = (struct rig){rig->verification, .gpu = rig->gpu, .layer = "driver",
                        .library = lineup->driver};
    bool has_started =
        remote_start(&rig->remote, probe_environment(lineup), lineup->limit_ms, &error);
    rig_begin(rig, "starting the driver");
    if (!has_started)
        rig_stop(rig, TEST_SKIPPED, "%s", error.message);
    open_files(lineup, rig, lineup->driver);
    TEST(rig, "cuInit", 0);
    if (gpus && rig_ok(rig))
        list_gpus(rig, gpus);
    if (gpus)
        rig->test->gpu = ALL_GPUS;
    return end_if_failed(rig);
}

bool lineup_take_gpu(struct rig *rig, size_t pool_size, bool records)
{
    rig_begin(rig, "a context and %zu MiB", pool_size >> 20);
    long *sizes = rig_host(rig, 2 * sizeof *sizes);
    rig->processor_count = (int)MAKE(rig, "cuDeviceGetAttribute", PROCESSOR_COUNT, rig->gpu.number);
    rig->context = MAKE(rig, "cuDevicePrimaryCtxRetain", rig->gpu.number);
    CALL(rig, "cuCtxSetCurrent", rig->context);
    CALL(rig, "cuMemGetInfo_v2", rig_at(rig, sizes), rig_at(rig, sizes + 1));
    if (sizes[0] < (long)pool_size + HEADROOM)
        rig_stop(rig, TEST_BUSY, "it has %ld MiB free, and the tests need %ld", sizes[0] >> 20,
                 ((long)pool_size + HEADROOM) >> 20);
    rig->pool = MAKE(rig, "cuMemAlloc_v2", (long)pool_size);
    rig->pool_size = pool_size;
    return records ? rig_end(rig) : end_if_failed(rig);
}

bool lineup_open(const struct lineup *lineup, struct rig *rig, const char *layer,
                 const struct object *library)
{
    rig->layer = layer;
    rig->library = library;
    rig_begin(rig, "loading");
    open_files(lineup, rig, library);
    return end_if_failed(rig);
}
