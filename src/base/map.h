/* A hash table from strings to pointers. A zeroed map is empty; keys must outlive it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
/* True even if the key's value is NULL. */
bool map_has(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value);
