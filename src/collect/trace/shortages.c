#include "collect/trace/shortages.h"

#include "base/clock.h"
#include "collect/machine/driver.h"
#include "collect/machine/host.h"

enum { PAUSE_US = 100000, MOST_LOOKS = 200 };

static const struct memory_look *take_look(struct memory_watch *watch)
{
    long time = clock_wall();
    struct machine machine = host_read(fs_host());
    VEC_PUSH(watch->looks,
             (struct memory_look){time, driver_ask_memory(watch->environment, &machine)});
    return VEC_LAST(watch->looks);
}

void shortages_watch(struct memory_watch *watch)
{
    long count = (long)watch->looks.count;
    long last = count ? VEC_LAST(watch->looks)->time : 0;
    if (watch->latest_shortage > last && count < MOST_LOOKS &&
        clock_wall() - last > count * count * PAUSE_US)
        take_look(watch);
}

static const struct memory_look *look_after(struct memory_watch *watch, long time)
{
    VEC_EACH(look, watch->looks)
        if (look->time >= time)
            return look;
    return take_look(watch);
}

void shortages_add_looks(struct memory_watch *watch, record_list records)
{
    VEC_EACH_POINTER(record, records) {
        struct shortage *shortage = record->process->shortage;
        if (!shortage || shortage_is_over(shortage) ||
            !str_equal(record->place, records_own_place()))
            continue;
        const struct memory_look *look = look_after(watch, shortage->time);
        shortage->uses_time = look->time;
        VEC_EACH(gpu, look->gpus)
            if (gpu->uuid && gpu->health && gpu->health->memory_mib > 0)
                VEC_PUSH(shortage->uses, (struct memory_use){gpu->uuid, gpu->health});
    }
}
