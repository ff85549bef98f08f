/* The RECORD files of installed wheels. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/packages/records.h"

enum { LARGEST_RECORD = 64 << 20, METADATA_HEAD = 256 };

const char *pip_normal_name(const char *name)
{
    return str_replace(str_replace(str_lower(name), "_", "-"), ".", "-");
}

/* A line is PATH,HASH,SIZE, where only the path can hold a comma. */
static void add_claim(struct pip_site *records, const char *site, struct pip_claim claim,
                      char *line)
{
    char *size = strrchr(line, ',');
    if (!size)
        return;
    *size = '\0';
    char *hash = strrchr(line, ',');
    if (!hash)
        return;
    *hash = '\0';
    if (line[0] == '"' && str_ends(line, "\"")) {
        hash[-1] = '\0';
        line++;
    }
    if (!path_is_shared_object(line))
        return;
    claim.path = path_join(site, str_copy(line));
    claim.hash = str_copy(hash + 1);
    claim.size = strtoull(size + 1, NULL, 10);
    claim.earlier = map_get(&records->by_path, claim.path);
    if (claim.earlier && claim.earlier->package == claim.package)
        return;
    VEC_PUSH(records->claims, memcpy(ARENA_NEW(struct pip_claim), &claim, sizeof claim));
    map_put(&records->by_path, claim.path, *VEC_LAST(records->claims));
}

/* False when it is damaged; its sound lines still count. */
static bool read_record(struct pip_site *records, const char *site, struct pip_claim claim,
                        struct bytes record)
{
    char *text = (char *)record.data;
    bool is_sound = record.size && strlen(text) == record.size;
    for (char *line; (line = strsep(&text, "\n"));) {
        is_sound &= strchr(line, ',') || !line[strspn(line, "\r ")];
        if (strstr(line, ".so"))
            add_claim(records, site, claim, line);
    }
    return is_sound;
}

static void read_wheel(struct collector *collector, struct pip_site *records, const char *folder)
{
    struct fs *fs = collector->setup.fs;
    const char *name = path_name(folder);
    struct package *package =
        package_new("pip", pip_normal_name(str_slice(name, strcspn(name, "-"))),
                    pattern_capture("-(\\d.*)\\.dist-info$", name));
    VEC_PUSH(records->packages, package);

    const char *path = path_join(folder, "METADATA");
    struct bytes head = fs_read_all(fs, path, METADATA_HEAD);
    if (head.data && !pattern_matches("^(\\xef\\xbb\\xbf)?[\\w-]+:", (const char *)head.data))
        collector_add_gap(collector, path, "it is damaged; the package is judged by its files");

    path = path_join(folder, "RECORD");
    struct bytes record = fs_load(fs, path, LARGEST_RECORD);
    struct pip_claim claim = {.package = package};
    if (bytes_contains(record, ".so"))
        claim.by_conda = str_equal(fs_read_text(fs, path_join(folder, "INSTALLER")), "conda");
    bool is_damaged;
    if (record.data)
        is_damaged = !read_record(records, path_folder(folder), claim, record);
    else
        is_damaged = fs_exists(fs, path);
    if (is_damaged)
        collector_add_gap(
            collector, path,
            "it is damaged or unreadable, so the files of %s may not be known as its own",
            package->name);
    free((void *)record.data);
}

const struct pip_site *pip_read(struct collector *collector, const char *site)
{
    struct pip_site *records = map_get(&collector->pip_sites, site);
    if (records)
        return records;
    records = ARENA_NEW(struct pip_site);
    map_put(&collector->pip_sites, site, records);
    str_list folders = fs_glob_in(collector->setup.fs, site, "*.dist-info");
    VEC_EACH_POINTER(folder, folders)
        read_wheel(collector, records, folder);
    return records;
}

const struct pip_claim *pip_owner(struct collector *collector, const char *site, const char *path)
{
    const struct pip_claim *last = map_get(&pip_read(collector, site)->by_path, path);
    struct stat status;
    if (last && last->earlier && fs_stat(collector->setup.fs, path, &status, NULL))
        for (const struct pip_claim *claim = last; claim; claim = claim->earlier)
            if (claim->size == (uint64_t)status.st_size)
                return claim;
    return last;
}
