# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for perf_data.c, beside the recordings of test_perf_data.py: what those do not have."""
import pathlib
import subprocess

import perfdata
from perfdata import BASIC, CALLCHAIN, CGROUP, Event, Recording, words

CHAIN_DEFERRED, CONTEXT_DEFERRED = 22, 2**64 - 640
IP = 0x401000


def write(name, recording):
    recording.write(name)
    pathlib.Path(f"{name}.pipe").write_bytes(recording.as_pipe())


recording = Recording(Event(fields=BASIC | CALLCHAIN | CGROUP))
recording.cgroup(5, "/web")
for cookie in 7, 9:
    recording.sample(IP, cgroup=5, callchain=[CONTEXT_DEFERRED, cookie])
    recording.side_band(CHAIN_DEFERRED, words(cookie, 2, IP, IP + 9))
write("deferred", recording)

stream = subprocess.run("zstd", input=b"".join(recording.records * 9), capture_output=True).stdout
recording.compress()
recording.records = perfdata.packed_records(stream)
write("packed", recording)

recording = Recording(perfdata.memory_loads(), perfdata.memory_stores(),
                      Event("ibs_op//", 11, fields=perfdata.MEMORY))
recording.features[9] = perfdata.sized_string("AuthenticAMD,25,1,1")
for event, op in enumerate(["load", "store", None]):
    recording.sample(IP, event, addr=0x1000, weight=30, data_src=perfdata.data_source(op))
write("memory", recording)
