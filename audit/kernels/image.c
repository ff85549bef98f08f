/* The code that a module was loaded from. The driver does not list a module's variables, so cuwhy
 * reads them there. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "kernels.h"

enum { WRAPPER_MAGIC = 0x466243b1, FATBIN_PTX = 1, FATBIN_CUBIN = 2 };
#define FATBIN_MAGIC 0xba55ed50U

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

static struct image *keep(struct image image)
{
    struct image *kept = NULL;
    if (image.code && (kept = memory_take(sizeof image)))
        *kept = image;
    return kept;
}

struct image *image_of_code(const void *code)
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
    return keep(image);
}

struct image *image_of_file(const char *path)
{
    long file = SYSTEM(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long size = SYSTEM(SYS_lseek, file, 0, SEEK_END);
    struct image image = {.size = (size_t)size, .is_copy = true};
    if (size > 0)
        image.code = memory_map(image.size);
    if (image.code && SYSTEM(SYS_pread64, file, image.code, size, 0) != size)
        image.code = NULL;
    SYSTEM(SYS_close, file);
    return keep(image);
}

void image_drop_code(struct image *image)
{
    if (image->is_copy && !image->is_examined)
        memory_unmap((void *)image->code, image->size);
    image->is_examined = true;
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

void image_examine(struct image *image)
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
    image_drop_code(image);
}
