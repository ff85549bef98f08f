#include "fix/attempt.h"

#include "base/arena.h"
#include "base/path.h"
#include "collect/collector.h"
#include "fix/burden.h"
#include "fix/links.h"

static const char *fingerprint(const struct finding *finding)
{
    str_list parts =
        str_list_of(str_format("%d %s %s", finding->severity, finding->id, finding->title));
    VEC_EACH_POINTER(suspect, finding->suspects)
        VEC_PUSH(parts, object_label(suspect));
    return str_join(parts, "\n");
}

static bool has_same(finding_pointers list, const struct finding *finding)
{
    VEC_EACH_POINTER(other, list)
        if (str_equal(other->title, finding->title) &&
            str_equal(fingerprint(other), fingerprint(finding)))
            return true;
    return false;
}

static void add_alarm(struct attempt *attempt, const struct finding *finding)
{
    int missing = 0;
    VEC_EACH_POINTER(suspect, finding->suspects)
        missing += !object_is_present(suspect);
    VEC_PUSH(attempt->alarms, finding);
    attempt->trouble += (finding->severity == SEVERITY_ERROR ? 2 : 1) + (missing ? missing - 1 : 0);
}

static struct attempt *take_stock(const struct change *change, const struct diagnosis *diagnosis)
{
    struct attempt *attempt = ARENA_NEW(struct attempt);
    *attempt = (struct attempt){*change, .diagnosis = diagnosis,
                                .objects = evidence_objects(&diagnosis->evidence)};
    VEC_EACH_POINTER(finding, diagnosis->conclusions.findings)
        if (finding->severity > SEVERITY_NOTE)
            add_alarm(attempt, finding);
    return attempt;
}

void attempt_set_origin(struct workshop *workshop, const struct diagnosis *diagnosis)
{
    workshop->start = change_start(&workshop->request.environment);
    workshop->origin = take_stock(&workshop->start, diagnosis);
    VEC_EACH_POINTER(object, workshop->origin->objects) {
        if (object->state == OBJECT_LOADED) {
            map_put(&workshop->loaded_names, path_name(object->name), NULL);
            map_put(&workshop->loaded_files, str_or(object->real_path, object->path), NULL);
        } else if (!object_is_present(object)) {
            map_put(&workshop->absent_names, path_name(object->name), NULL);
        }
    }
}

static bool stops_a_start(const struct object *object)
{
    bool is_fatal = !object_is_present(object) && object->via != VIA_PRELOAD;
    VEC_EACH(symbol, object->unbound)
        is_fatal |= !symbol->at_first_call;
    VEC_EACH(version, object->unmet_versions)
        is_fatal |= version->fatal;
    return is_fatal && !object->by_dlopen;
}

/* A preload goes into every program of the shell, and stops them all if it cannot load alone. */
static void check_preloads(struct workshop *workshop, struct diagnosis_request request,
                           struct attempt *attempt)
{
    str_list added = str_list_without(attempt->change.preloads, workshop->start.preloads);
    struct evidence plain;
    struct collector *collector = added.count ? diagnose_start(&request, &plain) : NULL;
    if (!collector)
        return;
    struct process_model *process =
        collector_finish(collector, collector_start_host(collector, PROCESS_LIBRARY));
    VEC_EACH_POINTER(object, process->objects) {
        if (!stops_a_start(object))
            continue;
        struct finding *finding = finding_add(
            &(struct conclusions){0}, SEVERITY_ERROR, "library-missing",
            "the preload would stop every other program, over %s", object_label(object));
        finding_suspect(finding, object);
        add_alarm(attempt, finding);
    }
}

static bool is_left_open(const struct attempt *attempt, const struct finding *finding)
{
    VEC_EACH(unchecked, attempt->diagnosis->conclusions.unchecked)
        if (str_equal(unchecked->leaves_open, finding->id))
            return true;
    return false;
}

/* One process of the origin may lack what another finds; that is no loss. */
static const char *find_lost(const struct workshop *workshop, const struct attempt *attempt)
{
    VEC_EACH_POINTER(object, attempt->objects) {
        const char *name = path_name(object->name);
        if (!object_is_present(object) && map_has(&workshop->loaded_names, name) &&
            !map_has(&workshop->absent_names, name))
            return object_label(object);
    }
    return NULL;
}

/* What the change does beside its purpose. */
static int side_effects(const struct workshop *workshop, const struct attempt *attempt)
{
    enum { MOST_COUNTED = 6 };
    int count = conclusions_count(&attempt->diagnosis->conclusions, SEVERITY_NOTE) >
                conclusions_count(&workshop->origin->diagnosis->conclusions, SEVERITY_NOTE);
    VEC_EACH_POINTER(object, attempt->newcomers)
        count +=
            2 * (!object_kind(object) && map_has(&workshop->loaded_names, path_name(object->name)));
    return count < MOST_COUNTED ? count : MOST_COUNTED;
}

struct attempt *attempt_make(struct workshop *workshop, const struct change *change)
{
    const struct attempt *origin = workshop->origin;
    struct diagnosis_request request = workshop->request;
    request.environment = change_applied(change, &workshop->start, &request.environment);
    if (request.imagined && change->links.count)
        request.imagined = links_imagine(request.imagined, workshop->link_folder, change->links);
    const struct diagnosis *diagnosis = diagnose(&request, &(struct error){0});
    if (!diagnosis)
        return NULL;
    struct attempt *attempt = take_stock(change, diagnosis);
    VEC_EACH_POINTER(process, diagnosis->evidence.processes)
        workshop->work += process->objects.count;
    check_preloads(workshop, request, attempt);
    VEC_EACH_POINTER(alarm, attempt->alarms)
        if (!has_same(origin->alarms, alarm))
            VEC_PUSH(attempt->fresh, alarm);
    VEC_EACH_POINTER(alarm, origin->alarms) {
        if (has_same(attempt->alarms, alarm))
            continue;
        if (is_left_open(attempt, alarm))
            attempt->trouble += 2;
        else
            VEC_PUSH(attempt->mended, alarm);
    }
    VEC_EACH_POINTER(object, attempt->objects)
        if (object->state == OBJECT_LOADED &&
            !map_has(&workshop->loaded_files, str_or(object->real_path, object->path)))
            VEC_PUSH(attempt->newcomers, object);
    attempt->lost = find_lost(workshop, attempt);
    attempt->trouble += attempt->lost != NULL;
    attempt->burden = burden_of(workshop, change) + side_effects(workshop, attempt);
    return attempt;
}

bool attempt_is_sound(const struct attempt *attempt)
{
    return attempt->mended.count && !attempt->fresh.count && !attempt->lost;
}
