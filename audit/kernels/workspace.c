#include "kernels.h"

enum { MOST_WORKSPACES = 64, THREADS = 256, SMALLEST_POOL = 2 << 20 };

extern const char device_code[] __attribute__((visibility("hidden")));

static struct workspace workspaces[MOST_WORKSPACES];

static struct workspace *slot_of(word context)
{
    for (size_t i = 0; i < MOST_WORKSPACES; i++)
        if (workspaces[i].context == context)
            return &workspaces[i];
    return NULL;
}

struct workspace *workspace_of(word context)
{
    struct workspace *workspace = slot_of(context);
    if (!context || !workspace || workspace->has_failed)
        return NULL;
    return workspace;
}

struct workspace *workspace_make(word context)
{
    enum { PORTABLE_AND_MAPPED = 3 };
    static const char *const names[OWN_KERNEL_COUNT] = {"cuwhy_hash", "cuwhy_copy", "cuwhy_scan",
                                                        "cuwhy_fence"};
    struct workspace *workspace = slot_of(0);
    if (slot_of(context) || !workspace)
        return workspace_of(context);
    word module = 0;
    int status = DRIVER(cuModuleLoadData, W(&module), W(device_code));
    for (size_t i = 0; i < OWN_KERNEL_COUNT && !status; i++)
        status = DRIVER(cuModuleGetFunction, W(&workspace->kernels[i]), module, W(names[i]));
    if (!status)
        status = DRIVER(cuMemHostAlloc, W(&workspace->pinned), sizeof *workspace->pinned,
                        PORTABLE_AND_MAPPED);
    for (size_t i = 0; i < MARKER_COUNT && !status; i++)
        workspace->pinned->markers[i] = 0;
    workspace->has_failed = status;
    workspace->context = context;
    return workspace_of(context);
}

uint64_t workspace_room(const struct workspace *workspace)
{
    size_t available = 0;
    size_t total = 0;
    DRIVER(cuMemGetInfo, W(&available), W(&total));
    return smaller(plan.budget, (available + workspace->pool_size) / 2);
}

bool workspace_release(word context)
{
    struct workspace *workspace = workspace_of(context);
    word pool = 0;
    if (workspace)
        pool = __atomic_exchange_n(&workspace->pool, 0, __ATOMIC_SEQ_CST);
    if (!pool)
        return false;
    workspace->pool_size = 0;
    return DRIVER(cuMemFree, pool) == 0;
}

bool workspace_reserve(struct workspace *workspace, uint64_t size)
{
    if (size <= workspace->pool_size)
        return true;
    uint64_t rounded = SMALLEST_POOL;
    while (rounded < size)
        rounded *= 2;
    if (rounded > workspace_room(workspace))
        rounded = size;
    workspace_release(workspace->context);
    if (DRIVER(cuMemAlloc, W(&workspace->pool), rounded) != 0)
        return false;
    workspace->pool_size = rounded;
    return true;
}

bool workspace_holds(word address)
{
    for (const struct workspace *own = workspaces; own < workspaces + MOST_WORKSPACES; own++)
        if (own->pinned && (address - own->pool < own->pool_size ||
                            address - W(own->pinned) < sizeof *own->pinned))
            return true;
    return false;
}

void workspace_forget(word context)
{
    struct workspace *workspace = slot_of(context);
    if (workspace)
        *workspace = (struct workspace){0};
}

int workspace_run(const struct workspace *workspace, enum own_kernel kernel, size_t count,
                  word stream)
{
    if (!count)
        return 0;
    const void *values[] = {workspace->pinned->pieces, workspace->pinned->hits};
    const void *parameters[] = {&values[0], &values[1]};
    word rows = 1;
    if (kernel == KERNEL_SCAN)
        rows = FLOAT_TYPE_COUNT;
    int status = DRIVER(cuLaunchKernel, workspace->kernels[kernel], count, rows, 1, THREADS, 1, 1,
                        0, stream, W(parameters));
    if (status)
        return status;
    return quiet_await_long(stream);
}
