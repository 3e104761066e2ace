# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for event.c: every string in the unit tests of event strings."""
import pathlib
import re

from harness import ROOT

source = (ROOT / "tests/record/record_events.c").read_text()
for number, text in enumerate(re.findall(r'"([^"\n]+)"', source)):
    pathlib.Path(f"string-{number}").write_text(text)
