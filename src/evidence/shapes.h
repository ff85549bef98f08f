#pragma once

#include "evidence/fix.h"
#include "evidence/shape.h"

extern const struct shape evidence_shape;

/* For the files that define shapes. */
extern const struct shape installers_shape, build_tools_shape, shell_script_shape,
    build_folder_shape;
extern const struct shape process_model_shape, run_shape, proof_shape, verification_shape;
extern const struct shape python_environment_shape, expectations_shape, listing_shape, copy_shape;
extern const struct shape package_shape, distribution_shape, damage_shape, shadow_shape;
extern const struct shape toolchain_shape, toolkit_shape, gpu_code_shape, clue_shape;
extern const struct shape machine_shape, own_machine_shape, image_shape, container_host_shape;
extern const struct shape gpu_health_shape, site_shape;
extern const struct shape kernel_activity_shape, kernel_plan_shape;
extern const char severities[];

/* Whether each action that was read has the fields that its kind needs. */
bool shapes_fixes_are_sound(fix_list fixes);

#define MEMBER(type, member) (((struct type *)0)->member)
/* `name` is the field's name in a snapshot, which stays when the member is renamed. */
#define ONE_AS(name, type, member, kind)                                                           \
    name, offsetof(struct type, member), sizeof(__typeof__(MEMBER(type, member))), FIELD_##kind
#define LIST_AS(name, type, member, kind)                                                          \
    name, offsetof(struct type, member), sizeof(__typeof__(*MEMBER(type, member).items)),          \
        FIELD_##kind, true
#define ONE(type, member, kind) ONE_AS(#member, type, member, kind)
#define LIST(type, member, kind) LIST_AS(#member, type, member, kind)
