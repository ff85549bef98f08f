"""Libraries with thread-local storage, and programs that use it. A library comes with its flags."""

from .runs import compile_c

FIXED = "-ftls-model=initial-exec"
DYNAMIC = "-ftls-model=global-dynamic"
# Who reaches libbig.so's storage at a fixed offset.
USERS = ("library", "program", "another")


def library(folder, name, size, model=FIXED, alignment=8, flags=()):
    source = f"""__thread char {name}[{size}] __attribute__((aligned({alignment})));
        int touch(void) {{ return {name}[1]; }}"""
    return [compile_c(folder / f"lib{name}.so", source, model, *flags), f"-Wl,-rpath,{folder}"]


def reacher(folder, flags=()):
    source = "extern __thread char big[]; int reach(void) { return big[1]; }"
    return [compile_c(folder / "libreach.so", source, FIXED, *flags)]


def at_start(folder, user, size, alignment=8):
    """It exits with 3."""
    needed = library(folder, "big", size, FIXED if user == "library" else DYNAMIC, alignment)
    if user == "another":
        needed = reacher(folder) + needed
    use = {"library": "touch()", "program": "big[1]", "another": "reach()"}[user]
    source = f"""extern __thread char big[]; int touch(void), reach(void);
        int main(void) {{ return 3 + {use}; }}"""
    return compile_c(folder / "app", source, *needed)


def opener(folder, size, model=FIXED, alignment=8):
    """It uses libbig.so's storage, and then opens its argument."""
    source = """#include <dlfcn.h>
        #include <stdio.h>
        int touch(void);
        int main(int count, char **words) {
            return touch() || (!dlopen(words[1], RTLD_NOW) && puts(dlerror()));
        }"""
    return compile_c(folder / "app", source, *library(folder, "big", size, model, alignment))
