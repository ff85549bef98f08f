#include "diagnose/verify.h"

#include "base/path.h"
#include "cli/saving.h"

static enum exit_status run(const struct options *options)
{
    struct diagnosis_request request;
    struct error error;
    job_list jobs = session_jobs(options);
    if (jobs.count > 1)
        return command_fail("verify takes one target");
    if (!session_start(options, &request, &error))
        return command_fail("%s", error.message);
    if (!saving_can_write(options->output, request.host_folder) ||
        !saving_can_write(options->snapshot, request.host_folder))
        return EXIT_UNUSABLE;
    request.target = jobs.items->argument;
    request.meaning = jobs.items->meaning;
    request.wants_origins = request.wants_everything = options->snapshot != NULL;
    struct verify_request tests = {options->seed, options->device, options->soak_ms,
                                   options->timeout_ms};
    struct diagnosis *diagnosis = diagnose_numbers(&request, &tests, &error);
    if (!diagnosis)
        return command_fail("%s", error.message);

    diagnosis_list one = {0};
    VEC_PUSH(one, diagnosis);
    const struct verification *verification = diagnosis->evidence.verification;
    enum exit_status status = session_report(options, one, VIEW_SUMMARY);
    if (options->snapshot && saving_save(options, options->snapshot, request.host_folder, diagnosis,
                                         NO_RANK) != EXIT_CLEAN)
        return EXIT_UNUSABLE;
    if (verification->no_gpu)
        return command_fail("nothing was verified: %s", verification->no_gpu);
    if (status == EXIT_CLEAN && verification_is_incomplete(verification))
        return EXIT_UNUSABLE;
    return status;
}

const struct command command_verify = {
    .name = "verify",
    .arguments = "[TARGET]",
    .summary = "test on the GPU that the results are correct and repeatable",
    .description =
        "Tests the driver, cuwhy's own kernels, and the copies of NVIDIA's libraries that TARGET\n"
        "would load (with none, the active environment's or the machine's), on every visible GPU.\n"
        "It says whether a library, the driver or a card is at fault. It exits 2 when there is no\n"
        "GPU, or when one is busy or full.",
    .run = run,
};
