#include "advice/rank.h"

#include "advice/install.h"
#include "facts/table.h"

/* Best first. */
enum place {
    PLACE_REPAIR, /* before a proven fix, which would leave the install damaged and borrow a copy */
    PLACE_PROVEN,
    PLACE_PREFERRED,
    PLACE_PLAIN,
    PLACE_REBUILD,
    PLACE_WORKAROUND,
    PLACE_INSPECT,
    PLACE_COUNT,
};

static enum place place_of(const struct fix *fix)
{
    static const enum place by_role[] = {
        [FIX_REPAIR] = PLACE_REPAIR,         [FIX_PREFERRED] = PLACE_PREFERRED,
        [FIX_PLAIN] = PLACE_PLAIN,           [FIX_REBUILD] = PLACE_REBUILD,
        [FIX_WORKAROUND] = PLACE_WORKAROUND, [FIX_INSPECT] = PLACE_INSPECT,
    };
    return fix->proven ? PLACE_PROVEN : by_role[fix->role];
}

/* A lasting form stays behind its fix. Within a place, the rule's order holds. */
static fix_list sort_by_place(fix_list fixes)
{
    fix_list sorted = {0};
    for (enum place wanted = 0; wanted < PLACE_COUNT; wanted++) {
        enum place place = PLACE_PLAIN;
        VEC_EACH(fix, fixes) {
            if (!fix->is_lasting)
                place = place_of(fix);
            if (place == wanted)
                VEC_PUSH(sorted, *fix);
        }
    }
    return sorted;
}

/* The owner's package manager leads the installs. After it, those that need no root come first, as
 * the rules give them. */
static void put_owner_first(fix_list fixes)
{
    for (size_t i = 1; i < fixes.count; i++) {
        struct fix owner = fixes.items[i];
        size_t at = i;
        for (; owner.is_by_owner && at > 0; at--) {
            const struct fix *before = &fixes.items[at - 1];
            if (!fix_install(before) || before->is_by_owner || before->role != owner.role)
                break;
            fixes.items[at] = *before;
        }
        fixes.items[at] = owner;
    }
}

/* Where pip has it, a manager that does not install into this environment is no help. */
static bool misses_environment(const struct finding *finding, const struct action *install,
                               const struct python_environment *python)
{
    const char *reaches =
        row_text(table_find("installers", "manager", install->manager), "environment");
    return python && !str_equal(python->kind, "wheel") && reaches &&
           !str_equal(python->kind, reaches) && install_is_advised(finding, "pip");
}

static bool install_the_same(const struct action *a, const struct action *b)
{
    struct action twin = *a;
    twin.manager = b->manager;
    twin.options = b->options;
    return str_equal(actions_key(ACTIONS(twin)), actions_key(ACTIONS(*b)));
}

/* apt and dnf mostly have the same names, and then one command shows both. */
static struct fix *earlier_twin(fix_list kept, const struct action *install)
{
    VEC_EACH(fix, kept)
        if (install->repository && fix_install(fix) && install_the_same(fix_install(fix), install))
            return fix;
    return NULL;
}

static void rank_finding(struct finding *finding, const struct python_environment *python)
{
    fix_list sorted = sort_by_place(finding->fixes);
    fix_list kept = {0};
    put_owner_first(sorted);
    VEC_EACH(fix, sorted) {
        const struct action *install = fix_install(fix);
        if (install && misses_environment(finding, install, python))
            continue;
        struct fix *twin = install ? earlier_twin(kept, install) : NULL;
        if (!twin)
            VEC_PUSH(kept, *fix);
        else if (!twin->is_by_owner)
            twin->text = str_format("%s (%s has the same names)", twin->text, install->manager);
    }
    finding->fixes = kept;
}

void rank_fixes(struct conclusions *conclusions, const struct python_environment *python)
{
    VEC_EACH_POINTER(finding, conclusions->findings)
        rank_finding(finding, python);
}
