#include "report/json_health.h"

#include "report/json_finding.h"

json_t *json_holders(const struct gpu_health *health)
{
    json_t *holders = json_array();
    VEC_EACH(holder, health->holders)
        json_array_append_new(holders, json_pack("{si so si}", "pid", holder->pid, "name",
                                                 json_text(holder->name), "mib", holder->mib));
    return holders;
}

static json_t *gpu_json(const struct machine *machine, const struct gpu *gpu)
{
    json_t *readings = json_object();
    reading_list known = gpu_health_readings(gpu->health);
    VEC_EACH(reading, known)
        json_object_set_new(readings, reading->name, json_integer(reading->value));
    return json_pack("{si so so so}", "device", (int)(gpu - machine->gpus.items), "bus_id",
                     json_text(gpu->bus_id), "readings", readings, "holders",
                     json_holders(gpu->health));
}

static json_t *xids_json(const struct node_health *health)
{
    if (!health->has_kernel_log)
        return json_null();
    json_t *xids = json_array();
    VEC_EACH(xid, health->xids)
        json_array_append_new(xids,
                              json_pack("{so si sb si si}", "bus_id", json_text(xid->bus_id),
                                        "code", xid->code, "switch", xid->is_of_switch, "count",
                                        xid->count, "age_seconds", xid->age_seconds));
    return xids;
}

json_t *json_health(const struct machine *machine)
{
    json_t *gpus = json_array();
    json_t *ports = json_array();
    VEC_EACH(gpu, machine->gpus)
        if (gpu->health)
            json_array_append_new(gpus, gpu_json(machine, gpu));
    VEC_EACH(port, machine->health->ports)
        json_array_append_new(ports,
                              json_pack("{so so so sb}", "name", json_text(rdma_port_name(port)),
                                        "state", json_text(port->state), "rate",
                                        json_text(port->rate), "infiniband", port->is_infiniband));
    return json_pack("{so so so}", "gpus", gpus, "xids", xids_json(machine->health), "ports",
                     ports);
}
