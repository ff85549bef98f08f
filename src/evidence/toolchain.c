#include "evidence/toolchain.h"

bool toolkit_accepts(const struct toolkit *toolkit, const struct compiler *compiler)
{
    int limit = compiler->is_clang ? toolkit->max_clang : toolkit->max_gcc;
    return !limit || str_number(compiler->version) <= limit;
}

const char *compiler_describe(const struct compiler *compiler)
{
    if (!compiler->version)
        return "of an unknown version";
    return str_format("%s %s", compiler->is_clang ? "Clang" : "GCC", compiler->version);
}
