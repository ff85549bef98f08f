#include "cli/manual.h"

#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "facts/explanations.h"
#include "facts/table.h"

static bool is_roff;

static const char *for_roff(const char *text)
{
    text = str_replace(str_replace(str_replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
    return str_replace(str_format("\\&%s", str_replace(text, "`", "\\(ga")), "\n", "\n\\&");
}

static const char *for_markdown(const char *text)
{
    str_builder result = {0};
    for (bool is_code = false; *text; text++) {
        is_code ^= *text == '`';
        if (!is_code && strchr("<*$\\", *text))
            str_append(&result, "\\", 1);
        str_append(&result, text, 1);
    }
    return str_finish(&result);
}

static void write_title(const char *name, int section, const char *title, const char *summary)
{
    if (is_roff)
        printf(".TH %s %d %s \"cuwhy %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", name, section,
               row_text(table_get("edition")->rows, "date"), CUWHY_VERSION, name, summary);
    else
        printf("# %s\n\n<!-- Written by `make docs`, from the text of `cuwhy help`. -->\n", title);
}

static void write_heading(const char *text)
{
    if (is_roff)
        printf(".SH %s\n", for_roff(text));
    else
        printf("\n## %s\n", text);
}

/* Manual pages have conventional names for their sections. */
static void write_section(const char *man_name, const char *markdown_name)
{
    write_heading(is_roff ? man_name : markdown_name);
}

/* A paragraph that starts with a space is an example. */
static void write_text(const char *text)
{
    str_list paragraphs = str_words(str_replace(text, "\n\n", "\r"), "\r");
    VEC_EACH_POINTER(paragraph, paragraphs) {
        if (is_roff && *paragraph == ' ')
            printf(".PP\n.nf\n%s\n.fi\n", for_roff(paragraph));
        else if (is_roff)
            printf(".PP\n%s\n", for_roff(paragraph));
        else if (*paragraph == ' ')
            printf("\n```text\n%s\n```\n", str_replace(str_trim(paragraph), "\n  ", "\n"));
        else
            printf("\n%s\n", for_markdown(paragraph));
    }
}

static void start_list(const char *term, const char *meaning)
{
    if (!is_roff)
        printf("\n| %s | %s |\n|---|---|\n", term, meaning);
}

static void write_item(const char *term, const char *meaning)
{
    if (is_roff)
        printf(".TP\n\\fB%s\\fR\n%s\n", for_roff(term), for_roff(meaning));
    else
        printf("| `%s` | %s |\n", str_replace(term, "|", "\\|"), for_markdown(meaning));
}

static void write_options(const char *command)
{
    option_help_list options = options_of(command);
    bool has_any = false;
    VEC_EACH(option, options) {
        if (!option->commands != !command)
            continue;
        if (!has_any)
            start_list("Option", "Effect");
        has_any = true;
        write_item(option->usage, option->help);
    }
}

void manual_commands(enum format format)
{
    is_roff = format == FORMAT_MAN;
    write_title("cuwhy", 1, "Commands",
                "tell why a CUDA program will not build, load, run or compute correctly");
    write_section("SYNOPSIS", "Overview");
    write_text("  cuwhy [COMMAND] [OPTIONS] [TARGET...]");
    start_list("Command", "Job");
    for (const struct command *const *each = commands; *each; each++)
        write_item((*each)->name, (*each)->summary);
    write_section("OPTIONS", "Options of every command");
    write_options(NULL);
    for (const struct command *const *each = commands; *each; each++) {
        write_heading(str_format("cuwhy %s", (*each)->name));
        write_text(str_format("  cuwhy %s [OPTIONS] %s\n\n%s", (*each)->name, (*each)->arguments,
                              (*each)->description));
        write_options((*each)->name);
    }
    write_section("EXIT STATUS", "Exit status");
    start_list("Status", "Meaning");
    write_item("0", "no error was found");
    write_item("1", "errors were found; with --strict, warnings too; from diff, a difference");
    write_item("2", "bad usage, unreadable input, or nothing could be done");
    write_section("ENVIRONMENT", "Environment");
    start_list("Variable", "Effect");
    write_item("CUWHY_PROBE_SECONDS", "how long the driver may take to answer");
    write_item("NO_COLOR", "turns colour off");
    write_item("TMPDIR", "where an image's libraries and a run's records go");
    if (is_roff)
        puts(".SH SEE ALSO\n.BR cuwhy\\-findings (7),\n.BR ld.so (8)");
}

void manual_findings(enum format format)
{
    explanation_list all = explanations_all();
    is_roff = format == FORMAT_MAN;
    write_title("cuwhy-findings", 7, "Findings", "what each of cuwhy's findings means");
    write_section("DESCRIPTION", "Severities");
    write_text("An error fails, or did, or cannot be relied on. A warning may fail. A note is "
               "worth knowing.\n"
               "`cuwhy help ID` prints one entry, and `--ignore ID` leaves a finding out.");
    VEC_EACH(each, all) {
        write_heading(each->id);
        write_text(str_format("In short: %s.\n\n%s", each->summary, each->text));
    }
}
