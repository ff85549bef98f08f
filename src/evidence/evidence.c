#include "evidence/evidence.h"

#include "base/arena.h"
#include "base/map.h"

struct object *process_find(const struct process_model *process, const char *component)
{
    VEC_EACH_POINTER(object, process->objects)
        if (object_is_present(object) && object_is(object, component))
            return object;
    return NULL;
}

struct object *process_find_wanted(const struct process_model *process, const char *component)
{
    VEC_EACH_POINTER(object, process->objects)
        if (object_is(object, component))
            return object;
    return NULL;
}

struct object *process_mpi(const struct process_model *process)
{
    VEC_EACH_POINTER(object, process->objects)
        if (object->identity.member.role == ROLE_MPI && !object->is_aside)
            return object;
    return NULL;
}

void process_set_aside(struct process_model *process, object_list optional)
{
    object_list reached = {0};
    VEC_EACH_POINTER(object, process->objects) {
        object->is_aside = object->needed_by || object_list_has(optional, object);
        if (!object->is_aside)
            VEC_PUSH(reached, object);
    }
    VEC_EACH_POINTER(object, reached)
        VEC_EACH(need, object->needs)
            if (need->object->is_aside &&
                !(need->by_dlopen && object_list_has(optional, need->object))) {
                need->object->is_aside = false;
                VEC_PUSH(reached, need->object);
            }
    /* A preload has a `needed_by` but is in nobody's `needs`, so it was not reached above. Only
     * what came by dlopen can be optional. */
    VEC_EACH_POINTER(object, process->objects)
        object->is_aside &= object->by_dlopen;
}

bool process_uses_cuda(const struct process_model *process)
{
    VEC_EACH_POINTER(object, process->objects)
        if (!object->is_aside &&
            (object_is(object, "libcuda") || object->code.groups.count ||
             object->code.static_cudart || object->code.damage || object->identity.opens_driver))
            return true;
    return false;
}

bool process_uses_driver(const struct process_model *process)
{
    VEC_EACH_POINTER(object, process->objects)
        if (object->identity.is_driver_part && !object->is_aside)
            return true;
    return process_uses_cuda(process);
}

bool evidence_uses_driver(const struct evidence *evidence)
{
    VEC_EACH_POINTER(process, evidence->processes)
        if (process_uses_driver(process))
            return true;
    return false;
}

bool evidence_is_distributed(const struct evidence *evidence)
{
    VEC_EACH_POINTER(process, evidence->processes)
        VEC_EACH_POINTER(object, process->objects)
            if (object->identity.member.family && process_uses_cuda(process))
                return true;
    return false;
}

object_list evidence_objects(const struct evidence *evidence)
{
    object_list objects = {0};
    struct map holders = {0};
    VEC_EACH_POINTER(process, evidence->processes)
        VEC_EACH_POINTER(object, process->objects) {
            const char *key = object_path_or_name(object);
            const struct process_model *holder = map_get(&holders, key);
            if (holder && holder != process)
                continue;
            map_put(&holders, key, process);
            VEC_PUSH(objects, object);
        }
    return objects;
}

const struct process_model *process_essential(const struct process_model *process)
{
    struct process_model *essential = ARENA_NEW(struct process_model);
    *essential = *process;
    essential->objects = (object_list){0};
    VEC_EACH_POINTER(object, process->objects)
        if (!object->is_aside || object == process->objects.items[0])
            VEC_PUSH(essential->objects, object);
    return essential;
}
