/* From the handle in a launch to its kernel: the name, the parameters, and the code that it was
 * loaded from. */
#include "kernels.h"

enum { MOST_HANDLES = 1 << 18, MOST_PROBES = 64, BUCKETS = 4096, MOST_PARENTS = 4 };

/* A library, a module, a kernel or a function. */
struct handle {
    word key, parent;
    struct image *image;
    const char *name; /* only for a driver that cannot be asked */
    struct kernel *kernel;
    unsigned epoch;      /* the kernel's; a handle can be used again after an unload */
    bool is_contextless; /* a CUkernel */
};

static struct handle *handles;
static struct kernel *buckets[BUCKETS];
static uint32_t kernel_count;
static unsigned epoch = 1;
static int lock;

void code_start(void)
{
    handles = memory_map(MOST_HANDLES * sizeof *handles);
}

static struct handle *handle_of(word key)
{
    /* The handles of one program lie close together, and so do their entries: few pages are used.
     */
    for (size_t i = 0; handles && key && i < MOST_PROBES; i++) {
        struct handle *handle = &handles[((key >> 6) + i * i) % MOST_HANDLES];
        word found = __atomic_load_n(&handle->key, __ATOMIC_ACQUIRE);
        if (!found)
            found = __sync_val_compare_and_swap(&handle->key, 0, key);
        if (!found || found == key)
            return handle;
    }
    return NULL;
}

void code_note_image(word handle, struct image *image)
{
    struct handle *entry = handle_of(handle);
    if (entry)
        *entry = (struct handle){handle, .image = image};
}

static const char *keep(const char *text)
{
    char *copy = memory_take(text_length(text) + 1);
    if (copy)
        memory_copy(copy, text, text_length(text));
    return copy;
}

void code_note_child(word handle, word parent, const char *name, bool is_contextless)
{
    struct handle *child = handle_of(handle);
    if (!child || handle == parent)
        return;
    child->parent = parent;
    child->is_contextless = is_contextless;
    child->image = NULL;
    if (name && !driver_has(cuFuncGetName))
        child->name = keep(name);
}

void code_forget(word handle)
{
    const struct handle *entry = handle_of(handle);
    if (entry && entry->image) {
        entry->image->refusal = SKIP_UNKNOWN_CODE;
        image_drop_code(entry->image);
    }
}

void code_note_unload(void)
{
    __atomic_add_fetch(&epoch, 1, __ATOMIC_RELEASE);
}

static const char *name_of(struct handle *handle)
{
    const char *name = NULL;
    if (!driver_has(cuFuncGetName)) {
        const struct handle *parent = handle_of(handle->parent);
        if (!handle->name && parent)
            return parent->name;
        return handle->name;
    }
    if (!handle->is_contextless && DRIVER(cuFuncGetName, W(&name), handle->key) == 0)
        return name;
    if (DRIVER(cuKernelGetName, W(&name), handle->key) != 0)
        return NULL;
    handle->is_contextless = true;
    return name;
}

static struct image *image_of(struct handle *handle)
{
    /* One that came from a list of a module's functions has no parent on record. */
    if (!handle->parent && handle->is_contextless)
        DRIVER(cuKernelGetLibrary, W(&handle->parent), handle->key);
    else if (!handle->parent)
        DRIVER(cuFuncGetModule, W(&handle->parent), handle->key);
    for (size_t i = 0; handle && i < MOST_PARENTS; i++, handle = handle_of(handle->parent))
        if (handle->image)
            return handle->image;
    return NULL;
}

static struct kernel *kernel_named(const char *name, struct image *image)
{
    struct kernel **bucket = &buckets[record_hash(W(image), name) % BUCKETS];
    for (struct kernel *known = *bucket; known; known = known->next)
        if (known->image == image && text_equal(known->name, name))
            return known;
    struct kernel *kernel = NULL;
    if (kernel_count < MOST_KERNELS && (name = keep(name)))
        kernel = memory_take(sizeof *kernel);
    if (!kernel)
        return NULL;
    *kernel = (struct kernel){name, image, *bucket, .number = kernel_count++};
    return *bucket = kernel;
}

struct kernel *code_kernel(word handle)
{
    struct handle *entry = handle_of(handle);
    unsigned now = __atomic_load_n(&epoch, __ATOMIC_ACQUIRE);
    if (!entry)
        return NULL;
    if (__atomic_load_n(&entry->epoch, __ATOMIC_ACQUIRE) == now)
        return entry->kernel;
    const char *name = name_of(entry);
    if (!name)
        return NULL;
    struct image *image = NULL;
    if (plan.verifies)
        image = image_of(entry);
    lock_take(&lock);
    struct kernel *kernel = entry->kernel = kernel_named(name, image);
    __atomic_store_n(&entry->epoch, now, __ATOMIC_RELEASE);
    lock_release(&lock);
    return kernel;
}

static word function_of(word handle)
{
    const struct handle *entry = handle_of(handle);
    word function = handle;
    if (entry && entry->is_contextless && DRIVER(cuKernelGetFunction, W(&function), handle) != 0)
        return 0;
    return function;
}

static bool read_parameters(struct kernel *kernel, word function)
{
    enum { INVALID_VALUE = 1, MOST_PARAMETERS = MOST_ARGUMENT_BYTES / 4 };
    static struct parameter found[MOST_PARAMETERS];
    size_t offset = 0;
    size_t size = 0;
    unsigned count = 0;
    int status = 0;
    while (count < MOST_PARAMETERS &&
           !(status = DRIVER(cuFuncGetParamInfo, function, count, W(&offset), W(&size))) &&
           offset + size <= MOST_ARGUMENT_BYTES)
        found[count++] = (struct parameter){(uint16_t)offset, (uint16_t)size};
    kernel->parameters = memory_take(count * sizeof *found + 1);
    if (status != INVALID_VALUE || !kernel->parameters)
        return false;
    memory_copy(kernel->parameters, found, count * sizeof *found);
    kernel->parameter_count = count;
    return true;
}

/* From then on, any kernel may have a pointer into the heap. */
static void note_heap_use(const struct image *image, const char *kernel)
{
    if (image->flags & CODE_USES_HEAP)
        regions_refuse(SKIP_HEAP);
    const char *name = image->variables;
    while (*name)
        name += text_length(name) + 1;
    for (name++; *name; name += text_length(name) + 1)
        if (text_equal(name, kernel))
            regions_refuse(SKIP_HEAP);
}

void code_examine(struct kernel *kernel, word handle)
{
    static int examining;
    if (__atomic_load_n(&kernel->is_examined, __ATOMIC_ACQUIRE))
        return;
    lock_take(&examining);
    if (!kernel->is_examined) {
        struct answer answer;
        long socket = ask_begin((struct question){ASK_KERNEL, .kernel = kernel->number});
        ask_name(socket, kernel->name);
        enum check_outcome refusal = SKIP_UNKNOWN_CODE;
        if (ask_end(socket, &answer, NULL))
            refusal = (enum check_outcome)answer.number;
        if (!refusal && !driver_has(cuFuncGetParamInfo))
            refusal = SKIP_OLD_DRIVER;
        if (!refusal && (!kernel->image || !read_parameters(kernel, function_of(handle))))
            refusal = SKIP_UNKNOWN_CODE;
        if (!refusal && !kernel->image->is_examined)
            image_examine(kernel->image);
        if (!refusal)
            refusal = kernel->image->refusal;
        if (!refusal)
            note_heap_use(kernel->image, kernel->name);
        kernel->refusal = refusal;
        kernel->flags = answer.flags;
        __atomic_store_n(&kernel->is_examined, true, __ATOMIC_RELEASE);
    }
    lock_release(&examining);
}

bool code_variables(const struct kernel *kernel, word handle, void (*take)(word start, size_t size))
{
    const char *name = kernel->image->variables;
    word module = 0;
    if (*name && DRIVER(cuFuncGetModule, W(&module), function_of(handle)) != 0)
        return false;
    for (; *name; name += text_length(name) + 1) {
        enum { NOT_FOUND = 500 };
        word start = 0;
        size_t size = 0;
        int status = DRIVER(cuModuleGetGlobal, W(&start), W(&size), module, W(name));
        /* Compiling PTX drops a variable that nothing uses. */
        if (status != 0 && status != NOT_FOUND)
            return false;
        if (size)
            take(start, size);
    }
    return true;
}

bool code_has(const struct kernel *kernel, uint32_t flag)
{
    return kernel && kernel->image && kernel->image->flags & flag;
}
