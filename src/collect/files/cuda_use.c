#include "collect/files/cuda_use.h"

#include "base/path.h"
#include "binary/elf_file.h"
#include "facts/libraries.h"

enum { DEEPEST = 16 };
static const char yes[] = "yes", no[] = "no";

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded by DEEPEST
static bool shows(struct cuda_use *use, const char *path, int depth)
{
    const char *answer = map_get(&use->answers, path);
    struct elf_file *elf;
    if (answer || depth > DEEPEST)
        return answer == yes;
    map_put(&use->answers, path, (void *)no);
    bool does = library_by_name(path) && str_contains(path_name(path), ".so");
    str_list needed = {0};
    if (!does && elf_open(use->fs, path, &elf, NULL) == ELF_OK) {
        does = elf_section(elf, ".nv_fatbin").size;
        needed = elf->needed;
        elf_release(elf);
    }
    VEC_EACH_POINTER(name, needed)
        does |= library_by_name(name) != NULL;
    VEC_EACH_POINTER(name, needed)
        VEC_EACH_POINTER(folder, use->folders)
            does = does || shows(use, path_join(folder, name), depth + 1);
    map_put(&use->answers, path, (void *)(does ? yes : no));
    return does;
}

bool cuda_use_shows(struct cuda_use *use, const char *path)
{
    return shows(use, path, 0);
}
