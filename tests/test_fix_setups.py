"""Proven fixes against the real loader, on random broken set-ups."""

import itertools
import shutil

from support import cuwhy, setups

BROKEN = 60 if cuwhy.IS_SANITIZED else 500


def test_every_proven_fix_works_and_few_are_missed(tmp_path):
    pool = setups.build_pool(tmp_path / "pool")
    broken, possible, proven, missed = 0, 0, 0, []
    for seed in itertools.count():
        shutil.rmtree(tmp_path / "root", ignore_errors=True)
        setup = setups.Setup(pool, tmp_path / "root", seed)
        if setup.starts(setup.env):
            continue
        flags = ["--root", setup.root.folder, "--search=/data", *cuwhy.settings(setup.env)]
        report = cuwhy.report("fix", *flags, "/app")
        assert report.alarms, f"seed {seed}"
        is_mended = not report.unmended
        if is_mended:
            assert setup.starts(cuwhy.changed(setup.env, report.proven["env"])), f"seed {seed}"
        proven += is_mended
        possible += setup.has_working_set()
        missed += [seed] * (setup.has_working_set() and not is_mended)
        broken += 1
        if broken == BROKEN:
            break
    print(f"{broken} broken, {possible} with a working set, {proven} mended; missed: {missed}")
    assert BROKEN / 2 < possible < BROKEN
    assert len(missed) <= 0.05 * possible, missed
