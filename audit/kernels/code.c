/* From the handle in a launch to its kernel: the name, the parameters, and the code that it was
 * loaded from. The driver does not list a module's variables, so cuwhy reads them in the code. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "kernels.h"

enum { MOST_HANDLES = 1 << 18, MOST_PROBES = 64, BUCKETS = 4096, MOST_PARENTS = 4 };
enum { WRAPPER_MAGIC = 0x466243b1, FATBIN_PTX = 1, FATBIN_CUBIN = 2 };
#define FATBIN_MAGIC 0xba55ed50U

struct image {
    const unsigned char *code;
    size_t size;
    bool is_copy, is_examined;
    uint32_t flags;
    enum check_outcome refusal;
    const char *variables;
};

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

static uint64_t number_at(const unsigned char *bytes, size_t offset, size_t width)
{
    uint64_t value = 0;
    memory_copy(&value, bytes + offset, width);
    return value;
}

/* The driver has accepted the code, so its headers can be trusted. */
static size_t size_of(const unsigned char *code)
{
    if (number_at(code, 0, 4) == FATBIN_MAGIC)
        return number_at(code, 6, 2) + number_at(code, 8, 8);
    if (!text_after((const char *)code, ELFMAG))
        return text_length((const char *)code);
    Elf64_Ehdr header;
    memory_copy(&header, code, sizeof header);
    size_t size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memory_copy(&section, code + header.e_shoff + i * sizeof section, sizeof section);
        bool is_read = section.sh_type == SHT_SYMTAB || section.sh_type == SHT_STRTAB;
        if (is_read && section.sh_offset + section.sh_size > size)
            size = section.sh_offset + section.sh_size;
    }
    return size;
}

static void set_image(word key, struct image image)
{
    struct handle *handle = handle_of(key);
    if (!handle)
        return;
    *handle = (struct handle){key};
    if (image.code && (handle->image = memory_take(sizeof image)))
        *handle->image = image;
}

void code_note_image(word handle, const void *code)
{
    bool is_wrapped = number_at(code, 0, 4) == WRAPPER_MAGIC;
    if (is_wrapped)
        code = system_pointer(number_at(code, 8, 8));
    /* nvcc's wrappers are static data. Any other code may be freed once it is loaded. */
    struct image image = {code, .is_copy = !is_wrapped};
    if (image.is_copy) {
        image.size = size_of(code);
        void *copy = memory_map(image.size);
        if (copy)
            memory_copy(copy, code, image.size);
        image.code = copy;
    }
    set_image(handle, image);
}

void code_note_file(word handle, const char *path)
{
    long file = SYSTEM(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long size = SYSTEM(SYS_lseek, file, 0, SEEK_END);
    struct image image = {.size = (size_t)size, .is_copy = true};
    if (size > 0)
        image.code = memory_map(image.size);
    if (image.code && SYSTEM(SYS_pread64, file, image.code, size, 0) != size)
        image.code = NULL;
    SYSTEM(SYS_close, file);
    set_image(handle, image);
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

static void drop_code(struct image *image)
{
    if (image->is_copy && !image->is_examined)
        memory_unmap((void *)image->code, image->size);
    image->is_examined = true;
}

void code_forget(word handle)
{
    const struct handle *entry = handle_of(handle);
    if (entry && entry->image) {
        entry->image->refusal = SKIP_UNKNOWN_CODE;
        drop_code(entry->image);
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

static unsigned capability(void)
{
    enum { MAJOR = 75, MINOR = 76 };
    unsigned device = 0;
    unsigned major = 0;
    unsigned minor = 0;
    DRIVER(cuCtxGetDevice, W(&device));
    DRIVER(cuDeviceGetAttribute, W(&major), MAJOR, device);
    DRIVER(cuDeviceGetAttribute, W(&minor), MINOR, device);
    return major * 10 + minor;
}

/* Sends the entry that the driver takes: the nearest cubin of this GPU's family, else the nearest
 * PTX. The others may never have been read from the disk. */
static void send_entry(long socket, const unsigned char *fatbin)
{
    enum { CUBIN_BONUS = 1000 };
    const unsigned char *best = NULL;
    uint64_t best_rank = 0;
    uint64_t best_size = 0;
    unsigned own = capability();
    for (size_t at = number_at(fatbin, 6, 2), size = 1; size && at < size_of(fatbin); at += size) {
        uint64_t kind = number_at(fatbin, at, 2);
        uint64_t rank = number_at(fatbin, at + 28, 2);
        size = number_at(fatbin, at + 4, 4) + number_at(fatbin, at + 8, 8);
        bool is_cubin = kind == FATBIN_CUBIN && rank / 10 == own / 10;
        if (rank > own || (!is_cubin && kind != FATBIN_PTX))
            continue;
        if (is_cubin)
            rank += CUBIN_BONUS;
        if (rank > best_rank)
            best = fatbin + at, best_rank = rank, best_size = size;
    }
    ask_part(socket, (struct part){PART_CODE, .size = best_size}, best);
}

static void examine_image(struct image *image)
{
    struct answer answer;
    long socket = ask_begin((struct question){ASK_CODE});
    if (number_at(image->code, 0, 4) == FATBIN_MAGIC)
        send_entry(socket, image->code);
    else if (image->size)
        ask_part(socket, (struct part){PART_CODE, .size = image->size}, image->code);
    else
        ask_part(socket, (struct part){PART_CODE, .size = size_of(image->code)}, image->code);
    image->refusal = SKIP_UNKNOWN_CODE;
    if (ask_end(socket, &answer, &image->variables))
        image->refusal = (enum check_outcome)answer.number;
    image->flags = answer.flags;
    drop_code(image);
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
            examine_image(kernel->image);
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
