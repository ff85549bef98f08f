#include "base/map.h"

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

struct map_entry {
    const char *key;
    void *value;
};

static struct map_entry *find_slot(const struct map *map, const char *key)
{
    uint64_t hash = 14695981039346656037U; /* FNV-1a */
    for (const char *at = key; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 1099511628211U;
    for (;; hash++) {
        struct map_entry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->key || strcmp(entry->key, key) == 0)
            return entry;
    }
}

void *map_get(const struct map *map, const char *key)
{
    if (!map->capacity)
        return NULL;
    return find_slot(map, key)->value;
}

bool map_has(const struct map *map, const char *key)
{
    return map->capacity && find_slot(map, key)->key;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = arena_array(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find_slot(map, old.entries[i].key) = old.entries[i];
}

void map_put(struct map *map, const char *key, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_entry *entry = find_slot(map, key);
    map->count += !entry->key;
    *entry = (struct map_entry){key, value};
}
