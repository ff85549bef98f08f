/* Look-ups among the loaded objects. */
#include "loader/link_map.h"

struct loaded *loader_find(const struct loader *loader, const struct object *object)
{
    VEC_EACH_POINTER(loaded, loader->all)
        if (loaded->object == object)
            return loaded;
    return NULL;
}

struct elf_file *loader_file(const struct loader *loader, const struct object *object)
{
    const struct loaded *loaded = loader_find(loader, object);
    if (!loaded)
        return NULL;
    return loaded->elf;
}
