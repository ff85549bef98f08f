#include "fix/moves.h"

#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/version.h"
#include "binary/elf_symbols.h"
#include "facts/libraries.h"
#include "fix/links.h"
#include "judge/judge.h"

enum { MOST_ALARMS = 8, MOST_SUSPECTS = 24, DOUBT_WRONG_RELEASE = 12, DOUBT_ALONE = 3 };

struct proposal {
    struct workshop *workshop;
    const struct attempt *from;
    move_list moves;
};

move_list moves_advised(const struct attempt *from)
{
    move_list moves = {0};
    for (size_t i = 0; i < from->alarms.count && i < MOST_ALARMS; i++)
        VEC_EACH(fix, from->alarms.items[i]->fixes)
            if (fix->settings.count)
                VEC_PUSH(moves,
                         (struct move){change_set(from->change, fix->settings), 0, fix->text});
    return moves;
}

/* The entry of the search path that stands for a folder, or NULL. */
static const char *entry_for(const struct proposal *proposal, const char *folder)
{
    const char *here = proposal->workshop->request.environment.working_folder;
    VEC_EACH_POINTER(entry, proposal->from->change.path)
        if (str_equal(path_tidy(path_join(here, entry)), folder))
            return entry;
    return NULL;
}

static bool lacks_a_symbol(const struct proposal *proposal, const struct object *suspect,
                           const struct spare *spare)
{
    struct elf_file *elf;
    if (elf_open(proposal->workshop->stock.setup.fs, spare->path, &elf, NULL) != ELF_OK)
        return true;
    VEC_EACH_POINTER(object, proposal->from->objects)
        VEC_EACH(symbol, object->unbound) {
            /* A library that uses it may be the one to go. */
            if (symbol->provider != suspect || object->via != VIA_TARGET)
                continue;
            struct symbol_query query = symbol_query_make(symbol->name, symbol->version);
            if (elf_lookup(elf, &query))
                continue;
            map_put(&proposal->workshop->refusals, suspect->name,
                    str_format("%s will not do: it lacks %s", spare->path, symbol->name));
            return true;
        }
    return false;
}

static int doubt_release(const struct object *suspect, const struct spare *spare)
{
    const struct object *user = judge_user_of(suspect->needed_by);
    const char *built = user ? judge_built_with(user) : NULL;
    const char *own = object_is(suspect, "cudart") ? spare->identity.version : spare->identity.cuda;
    if (!built || !own || suspect->identity.is_driver_part || version_agrees(built, own))
        return 0;
    return version_differs(version_cut(built, 1), own) ||
                   (object_is(suspect, "cudart") && version_below(own, built))
               ? DOUBT_WRONG_RELEASE
               : 1;
}

/* A folder that has the finding's other libraries too is likelier to hold a set that fits. */
static int doubt_company(const struct finding *finding, const struct object *suspect,
                         const struct spare *spare)
{
    int doubt = 0;
    VEC_EACH_POINTER(other, finding->suspects) {
        if (other == suspect || other->via == VIA_TARGET)
            continue;
        if (spare->identity.version && str_equal(other->identity.version, spare->identity.version))
            return 0;
        if (!str_list_has(spare->shelf->names, path_name(other->name)))
            doubt = DOUBT_ALONE;
    }
    return doubt;
}

static void add(struct proposal *proposal, struct change change, int doubt)
{
    VEC_PUSH(proposal->moves, (struct move){change, doubt});
}

static void bring_by_path(struct proposal *proposal, struct change change,
                          const struct object *suspect, const struct spare *spare, int doubt)
{
    const char *folder = str_or(entry_for(proposal, spare->shelf->folder), spare->shelf->folder);
    const char *rival = suspect->path ? entry_for(proposal, path_folder(suspect->path)) : NULL;
    add(proposal, change_place(change, folder, rival), doubt);
    if (change.path.count) /* then its neighbours come along */
        add(proposal, change_place(change, folder, change.path.items[0]), doubt + 1);
    if (rival && !str_list_has(proposal->workshop->start.path, rival))
        add(proposal, change_drop(change_place(change, folder, rival), rival), doubt + 1);
}

static void bring(struct proposal *proposal, const struct object *suspect,
                  const struct spare *spare, int doubt)
{
    struct workshop *workshop = proposal->workshop;
    struct change change = proposal->from->change;
    struct link link = {spare->name, spare->path};
    if (suspect->via == VIA_PRELOAD)
        change = change_stop_preloading(change, suspect->name);
    bool heeds_path = suspect->via != VIA_RPATH && suspect->via != VIA_OPENED_FIRST;
    bool can_preload = str_equal(spare->soname, link.name) && !strpbrk(spare->path, " :");
    if (heeds_path && spare->has_the_name && !strpbrk(spare->shelf->folder, ":;"))
        bring_by_path(proposal, change, suspect, spare, doubt);
    if (heeds_path && workshop->link_folder && links_can_make(workshop->link_folder, link))
        add(proposal, change_link(change, workshop->link_folder, link), doubt);
    if (can_preload)
        add(proposal, change_preload(change, spare->path), doubt);
    if (heeds_path && !can_preload && !workshop->link_folder && !workshop->needs_link)
        workshop->needs_link = spare->path;
}

static void replace(struct proposal *proposal, const struct finding *finding,
                    const struct object *suspect)
{
    const struct attempt *from = proposal->from;
    const struct evidence *evidence = &from->diagnosis->evidence;
    if (suspect->via == VIA_PRELOAD)
        add(proposal, change_stop_preloading(from->change, suspect->name), 0);
    else if (suspect->via == VIA_TARGET || suspect->via == VIA_INTERPRETER ||
             strchr(suspect->name, '/'))
        return;
    const char *entry = suspect->path ? entry_for(proposal, path_folder(suspect->path)) : NULL;
    if (entry && !str_equal(entry, proposal->workshop->link_folder))
        add(proposal, change_drop(from->change, entry), 0);
    /* Without a kernel module to hold it against, any copy of the driver would pass. */
    if (!evidence->processes.count ||
        (suspect->identity.is_driver_part && !evidence->machine.driver))
        return;
    spare_list spares =
        stock_spares(&proposal->workshop->stock, suspect, evidence->processes.items[0]->processor);
    VEC_EACH_POINTER(spare, spares)
        if (!lacks_a_symbol(proposal, suspect, spare))
            bring(proposal, suspect, spare,
                  doubt_release(suspect, spare) + doubt_company(finding, suspect, spare) +
                      (str_equal(spare->identity.version, suspect->identity.version) ? DOUBT_ALONE
                                                                                     : 0));
}

/* A symbol has two ends. Where nothing says which library should have it, any may. */
static const struct finding *with_both_ends(const struct attempt *from,
                                            const struct finding *finding)
{
    struct finding *wider = ARENA_NEW(struct finding);
    VEC_EACH_POINTER(suspect, finding->suspects)
        finding_suspect(wider, suspect);
    VEC_EACH_POINTER(suspect, finding->suspects)
        VEC_EACH_POINTER(object, from->objects) {
            VEC_EACH(version, object->unmet_versions)
                if (version->provider == suspect)
                    finding_suspect(wider, object);
            VEC_EACH(symbol, object->unbound) {
                if (symbol->provider == suspect)
                    finding_suspect(wider, object);
                for (size_t i = 0;
                     object == suspect && !symbol->provider && i < object->needs.count; i++)
                    if (object->needs.items[i].object->via != VIA_CACHE &&
                        object->needs.items[i].object->via != VIA_DEFAULT)
                        finding_suspect(wider, object->needs.items[i].object);
            }
        }
    return wider;
}

move_list moves_to_spares(struct workshop *workshop, const struct attempt *from)
{
    struct proposal proposal = {workshop, from};
    size_t count = 0;
    for (size_t i = 0; i < from->alarms.count && i < MOST_ALARMS; i++) {
        const struct finding *finding = with_both_ends(from, from->alarms.items[i]);
        VEC_EACH_POINTER(suspect, finding->suspects)
            if (count++ < MOST_SUSPECTS)
                replace(&proposal, finding, suspect);
    }
    return proposal.moves;
}

move_list moves_back(const struct workshop *workshop, const struct attempt *from)
{
    move_list moves = {0};
    str_list entries = str_list_without(from->change.path, workshop->start.path);
    str_list preloads = str_list_without(from->change.preloads, workshop->start.preloads);
    VEC_EACH_POINTER(entry, entries)
        if (!str_equal(entry, workshop->link_folder))
            VEC_PUSH(moves, (struct move){change_drop(from->change, entry)});
    VEC_EACH_POINTER(preload, preloads)
        VEC_PUSH(moves, (struct move){change_stop_preloading(from->change, preload)});
    VEC_EACH(link, from->change.links)
        VEC_PUSH(moves, (struct move){change_link(from->change, workshop->link_folder,
                                                  (struct link){link->name})});
    struct change old_path = from->change;
    old_path.path = workshop->start.path;
    old_path.links = (link_list){0};
    VEC_PUSH(moves, (struct move){old_path});
    return moves;
}
