#include "fix/advice.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/pattern.h"
#include "diagnose/target.h"
#include "judge/describe.h"

static const char *name_newcomers(object_list newcomers, const char *folder)
{
    str_list names = {0};
    VEC_EACH_POINTER(object, newcomers)
        if (str_equal(path_folder(object->path), folder))
            str_list_add_once(&names, describe_library(object));
    return names.count ? str_format("%s ", str_join_some(names, 3)) : "";
}

static const char *describe(struct workshop *workshop, const struct attempt *attempt)
{
    const struct change *change = &attempt->change;
    const struct change *start = &workshop->start;
    str_list steps = {0};
    str_list folders = str_list_without(change->path, start->path);
    str_list_add_all(&folders, change_moved(change, start));
    VEC_EACH_POINTER(folder, folders)
        VEC_PUSH(steps, str_format("load %sfrom %s%s%s", name_newcomers(attempt->newcomers, folder),
                                   change->links.count && str_equal(folder, workshop->link_folder)
                                       ? "the links now in "
                                       : "",
                                   folder,
                                   stock_shelf(&workshop->stock, folder)->is_cache
                                       ? " (a cache, which may be emptied)"
                                       : ""));
    str_list dropped = str_list_without(start->path, change->path);
    VEC_EACH_POINTER(entry, dropped)
        VEC_PUSH(steps,
                 str_format("take %s off the search path", *entry ? entry : "the working folder"));
    str_list stopped = str_list_without(start->preloads, change->preloads);
    VEC_EACH_POINTER(entry, stopped)
        VEC_PUSH(steps, str_format("stop preloading %s", entry));
    str_list preloads = str_list_without(change->preloads, start->preloads);
    VEC_EACH_POINTER(path, preloads)
        VEC_PUSH(steps, str_format("preload %s", path));
    VEC_EACH(other, change->others)
        VEC_PUSH(steps, str_format("%s %s", other->value ? "set" : "unset", other->name));
    return str_join(steps, ", and ");
}

static void add_modules(struct workshop *workshop, const struct attempt *attempt, fix_list *fixes)
{
    str_list commands = {0};
    str_list entering = str_list_without(attempt->change.path, workshop->start.path);
    module_list loaded = modules_loaded(&workshop->stock.setup);
    VEC_EACH_POINTER(finding, attempt->mended)
        VEC_EACH_POINTER(suspect, finding->suspects) {
            const char *name = suspect->via == VIA_LIBRARY_PATH && suspect->path
                                   ? modules_owner(loaded, path_folder(suspect->path))
                                   : NULL;
            VEC_EACH_POINTER(object, attempt->objects)
                name = str_equal(object->path, suspect->path) ? NULL : name;
            if (name)
                str_list_add_once(&commands, str_format("module unload %s", escape_shell(name)));
        }
    VEC_EACH_POINTER(folder, entering) {
        const char *name = modules_owner(stock_modules(&workshop->stock), folder);
        if (!name)
            return;
        str_list_add_once(&commands, str_format("module load %s", escape_shell(name)));
    }
    if (commands.count &&
        !str_list_without(attempt->change.preloads, workshop->start.preloads).count)
        VEC_PUSH(*fixes,
                 (struct fix){"or, with modules", str_join(commands, "; "), .is_lasting = true});
}

/* An RPATH, unlike a RUNPATH, beats LD_LIBRARY_PATH and serves the libraries below too. */
static void add_rpath(struct workshop *workshop, const struct attempt *attempt, fix_list *fixes)
{
    const struct evidence *evidence = &attempt->diagnosis->evidence;
    const struct process_model *process =
        evidence->processes.count == 1 ? evidence->processes.items[0] : NULL;
    const struct object *target =
        process && process->objects.count ? process->objects.items[0] : NULL;
    struct elf_file *elf;
    if (!target_kind_of(evidence)->is_one_program || !target || target->identity.component ||
        !target->path || elf_open(workshop->request.fs, target->path, &elf, NULL) != ELF_OK)
        return;
    str_list folders = {0};
    VEC_EACH_POINTER(entry, attempt->change.preloads)
        VEC_EACH_POINTER(object, attempt->newcomers)
            if (str_equal(object->path, entry) && str_equal(object_label(object), object->soname))
                str_list_add_once(&folders, path_folder(entry));
    VEC_EACH_POINTER(entry, attempt->change.path)
        VEC_EACH_POINTER(object, attempt->newcomers)
            if (str_equal(path_folder(object->path), entry) && !object->identity.is_driver_part)
                str_list_add_once(&folders, entry);
    if (!folders.count)
        return;
    str_list_add_all(&folders, str_words(str_or(elf->runpath, elf->rpath), ":"));
    const char *rpath = escape_shell(str_join(folders, ":"));
    VEC_PUSH(*fixes, (struct fix){str_format("or, to make it last, link %s with -Wl,-rpath,%s "
                                             "-Wl,--disable-new-dtags, or patch it",
                                             object_label(target), rpath),
                                  str_format("patchelf --force-rpath --set-rpath %s %s", rpath,
                                             escape_shell(target->path)),
                                  .is_lasting = true});
}

static void add_activation(const struct attempt *attempt, fix_list *fixes)
{
    const struct python_environment *python = attempt->diagnosis->evidence.python;
    if (!python || !str_equal(python->kind, "conda"))
        return;
    const char *folder = path_join(python->prefix, "etc/conda/activate.d");
    VEC_PUSH(*fixes,
             (struct fix){"or, to make it last, have conda do that at each activation",
                          str_format("mkdir -p %s && printf '%%s\\n' %s >> %s",
                                     escape_shell(folder), escape_shell(fixes->items->command),
                                     escape_shell(path_join(folder, "cuwhy.sh"))),
                          .is_lasting = true});
}

fix_list advice_for(struct workshop *workshop, const struct attempt *attempt)
{
    struct fix fix = {.settings = change_settings(&attempt->change, &workshop->start),
                      .proven = true};
    str_list commands = {0};
    VEC_EACH(setting, fix.settings)
        VEC_PUSH(commands, setting_command(setting));
    fix.command = str_join(commands, "; ");
    fix.text = attempt->advice && !pattern_matches("^or\\b", attempt->advice)
                   ? attempt->advice
                   : describe(workshop, attempt);
    fix_list fixes = {0};
    VEC_PUSH(fixes, fix);
    add_modules(workshop, attempt, &fixes);
    add_rpath(workshop, attempt, &fixes);
    add_activation(attempt, &fixes);
    return fixes;
}

static const struct object *replacement(const struct attempt *attempt,
                                        const struct finding *finding)
{
    VEC_EACH_POINTER(suspect, finding->suspects)
        VEC_EACH_POINTER(object, attempt->objects)
            if (object->state == OBJECT_LOADED && !str_equal(object->path, suspect->path) &&
                str_equal(object_soname(object), object_soname(suspect)))
                return object;
    return NULL;
}

const char *advice_obstacle(const struct search_result *result, const struct finding *finding)
{
    const struct attempt *nearest = NULL;
    VEC_EACH_POINTER(attempt, result->attempts)
        VEC_EACH_POINTER(mended, attempt->mended)
            if (mended == finding && attempt->fresh.count && replacement(attempt, finding) &&
                (!nearest || attempt->trouble < nearest->trouble))
                nearest = attempt;
    return nearest ? str_format(
                         "no copy that was tried meets both needs: with %s this goes, but then %s",
                         replacement(nearest, finding)->path, nearest->fresh.items[0]->title)
                   : NULL;
}
