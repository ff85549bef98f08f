#include "rules/loading/abi.h"

#include <string.h>

#include "base/demangle.h"

const char *abi_symbol_name(const char *symbol)
{
    enum { LONGEST = 200 };
    const char *text = demangle(symbol);
    return str_format("%.*s%s", LONGEST, text, strlen(text) > LONGEST ? "..." : "");
}

const char *abi_flag(const struct unbound_symbol *symbol)
{
    if (!symbols_differ_in_string_abi(symbol->name, symbol->similar))
        return NULL;
    return str_format("-D_GLIBCXX_USE_CXX11_ABI=%d", str_contains(symbol->similar, "cxx11"));
}

static const char *title_of(struct abi_mismatch mismatch)
{
    if (abi_flag(mismatch.symbol))
        return str_format("%s was built with another C++ string ABI than %s", mismatch.user,
                          mismatch.present);
    if (str_equal(mismatch.product, mismatch.present))
        return str_format("%s was built against another version of %s", mismatch.user,
                          mismatch.product);
    return str_format("%s was built for another %s than %s", mismatch.user, mismatch.product,
                      mismatch.present);
}

struct finding *abi_report(struct judge *judge, struct abi_mismatch mismatch)
{
    const struct unbound_symbol *symbol = mismatch.symbol;
    const char *key = KEY(mismatch.user, mismatch.product, abi_flag(symbol));
    struct finding *finding = conclusions_add(judge->conclusions, SEVERITY_ERROR, "abi-mismatch",
                                              STAGE_LOAD, key, "%s", title_of(mismatch));
    finding_add_evidence(finding, "wanted: %s", abi_symbol_name(symbol->name));
    if (symbol->similar)
        finding_add_evidence(finding, "found:  %s", abi_symbol_name(symbol->similar));
    return finding;
}
