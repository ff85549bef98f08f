#include "advice/owners.h"

#include "base/escape.h"
#include "base/pattern.h"
#include "base/version.h"
#include "facts/libraries.h"

/* The library itself; for a missing one, the environment's own program that needs it. */
static const struct object *find_owned(const struct finding *finding, const char *soname)
{
    VEC_EACH_POINTER(suspect, finding->suspects) {
        if (!str_equal(library_stem(object_soname(suspect)), library_stem(soname)))
            continue;
        const struct object *user = suspect->needed_by;
        if (suspect->path)
            return suspect->package ? suspect : NULL;
        if (user && user->package && str_equal(user->package->manager, "conda"))
            return user;
    }
    return NULL;
}

static const struct provider *starting_with(provider_list providers, const char *installer)
{
    VEC_EACH(provider, providers)
        if (str_starts(provider->installer, installer))
            return provider;
    return NULL;
}

static const char *spack_spec(const struct package *package, const char *cuda, const char *at_least)
{
    bool is_toolkit = str_equal(package->name, "cuda");
    const char *lowest = is_toolkit ? cuda : at_least;
    return escape_shell(
        !lowest ? package->name
                : str_format("%s@%s:%s", package->name, lowest, version_cut(lowest, 1)));
}

provider_list owners_put_first(provider_list providers, const struct finding *finding,
                               const char *soname, const char *cuda, const char *at_least)
{
    const struct object *owned = find_owned(finding, soname);
    if (!owned)
        return providers;
    const char *manager = owned->package->manager;
    const struct provider *apt = starting_with(providers, "sudo apt");
    const struct provider *usual = NULL;
    struct provider own = {0};
    if (str_equal(manager, "dpkg") && (usual = apt)) {
        own = *apt;
        if (owned->package->is_held)
            own = (struct provider){str_format("apt, though %s is held", owned->package->name),
                                    "sudo apt-get install --allow-change-held-packages",
                                    apt->packages};
    } else if (str_equal(manager, "rpm") && apt && str_contains(apt->manager, "NVIDIA")) {
        usual = starting_with(providers, "sudo dnf");
        own = usual ? *usual
                    : (struct provider){"dnf, from NVIDIA's repository", "sudo dnf install",
                                        apt->packages};
        usual = usual ? usual : apt;
    } else if (str_equal(manager, "conda") && (usual = starting_with(providers, "conda "))) {
        const char *prefix = pattern_capture(
            "^(.*?)/(?:targets/[^/]+/lib|lib/python[^/]+/.*|lib|bin)/[^/]+$", owned->path);
        own = *usual;
        if (prefix)
            own.installer = str_format("conda install -p %s -c conda-forge", escape_shell(prefix));
    } else if (str_equal(manager, "spack")) {
        own =
            (struct provider){"Spack", "spack install", spack_spec(owned->package, cuda, at_least)};
    }
    if (!own.manager)
        return providers;
    provider_list fitted = {0};
    VEC_PUSH(fitted, own);
    VEC_EACH(provider, providers)
        if (provider != usual)
            VEC_PUSH(fitted, *provider);
    return fitted;
}
