# SPDX-License-Identifier: GPL-2.0-or-later
"""Set-up for every test: a private home and folder, and the closing count."""
import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keep tests away from the user's build-id cache and from debuginfod servers."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("G_SLICE", "always-malloc")
    for name in ("DEBUGINFOD_URLS", "DEBUGINFOD_CACHE_PATH", "PERF_BUILDID_DIR", "XDG_CACHE_HOME",
                 "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (len(reporter.stats.get(outcome, ()))
                                           for outcome in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed" + f", {skipped} skipped" * bool(skipped))
