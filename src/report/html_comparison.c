/* The page of `diff`. */
#include "base/hostlist.h"
#include "report/page.h"
#include "report/text.h"

static const char *count_of(str_list names)
{
    return str_format("%zu", names.count);
}

/* A square for each member, so that one odd node among a thousand stands out. */
static void write_group(const struct terminal *page, str_list names, bool is_odd)
{
    enum { MOST_DRAWN = 2000 };
    page_write(page, "<div class='group %'><b>%</b> <code>%</code><div class=nodes>",
               is_odd ? "warning" : "usual", count_of(names), hostlist(names));
    for (size_t i = 0; i < names.count && i < MOST_DRAWN; i++)
        page_write(page, "<i title='%'></i>", names.items[i]);
    page_write(page, "</div></div>\n");
}

static void write_difference(const struct terminal *page, const struct difference *difference)
{
    page_write(page, "<article class=difference><h3>%</h3><table>\n", difference->what);
    VEC_EACH(variant, difference->variants) {
        bool is_odd = variant->names.count < difference->variants.items->names.count;
        page_write(page, "<tr class='%'><th>%<small>%</small><td class=count>%<td><code>%</code>\n",
                   is_odd ? "warning" : "usual", variant->value, variant->detail,
                   count_of(variant->names), hostlist(variant->names));
    }
    page_write(page, "</table></article>\n");
}

void report_html_comparison(FILE *out, const struct comparison *comparison,
                            const struct report_style *style)
{
    struct terminal page = page_start(out, style, text_comparison_total(comparison));
    page_write(&page, "<h1 class='%'>%</h1>\n<p class=target>%</p>\n<h2>Groups</h2>\n",
               comparison->differences.count ? "warning" : "quiet",
               text_comparison_total(comparison),
               str_format("%zu compared, in %zu group%s", comparison->member_count,
                          comparison->groups.count, str_plural(comparison->groups.count)));
    VEC_EACH_POINTER(group, comparison->groups)
        write_group(&page, group->names,
                    group->names.count < comparison->groups.items[0]->names.count);
    if (comparison->differences.count)
        page_write(&page, "<h2>Differences, the most important first</h2>\n");
    VEC_EACH(difference, comparison->differences)
        write_difference(&page, difference);
    if (comparison->unread.count)
        page_write(&page, "<h2>Not compared</h2>\n");
    VEC_EACH(unread, comparison->unread)
        page_write(&page, "<p>%</p>\n", unread->why);
    page_end(&page, style);
}
