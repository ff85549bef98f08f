#include "advice/rebuild.h"

void rebuild_advise(struct finding *finding, struct rebuild rebuild)
{
    const struct package *package = rebuild.object->package;
    if (package)
        finding_add_advice(finding, rebuild.topic, "install a build of %s that %s", package->name,
                           rebuild.goal);
    action_list actions = {0};
    if (rebuild.flags.count)
        VEC_PUSH(actions, action_flags(rebuild.flags));
    struct fix *fix = finding_add_actions(finding, actions, "%srebuild %s",
                                          package ? "if you built it yourself, " : "", rebuild.how);
    fix->topic = rebuild.topic;
    if (package)
        fix->role = FIX_REBUILD;
}
