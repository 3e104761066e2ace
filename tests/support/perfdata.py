# SPDX-License-Identifier: GPL-2.0-or-later
"""Write synthetic perf.data files, which perf reads too.

    recording = Recording()                   # one precise event; or Recording(Event(...), ...)
    bias = recording.map_binary(binary)       # as the loader would; map_kernel() for a vmlinux
    recording.sample(bias + symbols(binary)["walk"], addr=0x1000, count=10)
    recording.write("perf.data")

Records are written in the order of the calls. Each is a microsecond later than the one before,
unless it is given a time.
"""
import copy
import dataclasses
import pathlib
import re
import struct

from harness import output_of

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
BASIC = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
MEMORY = BASIC | ADDR | DATA_SRC | WEIGHT_STRUCT

HARDWARE, SOFTWARE, TRACEPOINT, HW_CACHE, RAW_PMU, BREAKPOINT = range(6)
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, SWITCH_CPU_WIDE = 1, 2, 3, 4, 7, 9, 10, 15
HEADER_ATTR, TRACING_DATA, BUILD_ID, FINISHED_ROUND, FEATURE = 64, 66, 67, 68, 80
CGROUP_RECORD, COMPRESSED, COMPRESSED2 = 19, 81, 83
KERNEL, USER, GUEST_KERNEL, EXACT_IP = 1, 2, 4, 1 << 14
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
PID, NO_PID, PIE_BASE = 4242, 0xffffffff, 0x555555554000
X86_REGS = dict(zip("ax bx cx dx si di bp sp ip flags".split(), range(10)),
                **{f"r{number}": number + 8 for number in range(8, 16)})


def data_source(op="load", level="L1", hit=True, snoop="none", tlb_hit=True):
    """A perf_mem_data_src."""
    levels = {"L1": 0x8, "LFB": 0x10, "L2": 0x20, "L3": 0x40, "RAM": 0x80}
    return ({None: 1, "load": 2, "store": 4}[op] | (levels[level] | (2 if hit else 4)) << 5
            | {"none": 2, "hit": 4, "miss": 8, "hitm": 16}[snoop] << 19
            | (0xa if tlb_hit else 0x14) << 26)


def padded(data, to=8):
    return data + bytes(-len(data) % to)


def c_string(text, to=8):
    return padded(str(text).encode(errors="surrogateescape") + b"\0", to)


def sized_string(text):
    return struct.pack("<I", len(c_string(text, 64))) + c_string(text, 64)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def zstd_stream(data, block=200):
    """A frame of stored blocks that is never closed, as perf's is not."""
    return b"\x28\xb5\x2f\xfd\0\x38" + b"".join(
        (len(data[at:at + block]) << 3).to_bytes(3, "little") + data[at:at + block]
        for at in range(0, len(data), block))


def packed_records(stream, kind=COMPRESSED, size=333):
    """A zstd stream, cut anywhere into records."""
    pieces = [stream[at:at + size] for at in range(0, len(stream), size)]
    return [record(kind, piece if kind == COMPRESSED else padded(words(len(piece)) + piece))
            for piece in pieces]


def symbols(binary):
    """The link-time address of each symbol."""
    return {name: int(address, 16)
            for address, name in re.findall(r"^(\w+) . (\S+)$", output_of("nm", binary), re.M)}


def build_id_of(binary):
    found = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", binary))
    return bytes.fromhex(found[1]) if found else None


@dataclasses.dataclass
class Event:
    name: str = "cycles:pp"
    type: int = HARDWARE
    config: int = 0
    fields: int = BASIC
    precise: int = 2
    period: int = 1
    regs: tuple = ()  # perf's register numbers, for REGS_USER and REGS_INTR
    read_format: int = 0
    branch_type: int = 0
    breakpoint_type: int = 0
    watched: tuple = (0, 0)  # a breakpoint's address and length
    excludes: str = ""  # "u" for user space, "k" for the kernel, "c" for the user's call chain
    is_frequency: bool = False  # `period` is samples in a second
    sample_id_all: bool = True
    context_switch: bool = False
    enable_on_exec: bool = False

    def attr(self, size=128):
        flags = 3 << 8 | self.precise << 15 | self.sample_id_all << 18 | self.context_switch << 26
        flags |= ("u" in self.excludes) << 4 | ("k" in self.excludes) << 5 | self.is_frequency << 10
        flags |= ("c" in self.excludes) << 22 | self.enable_on_exec << 12
        mask = sum(1 << number for number in self.regs)
        return struct.pack("<IIQQQQQIIQQQQIIQ", self.type, size, self.config, self.period,
                           self.fields, self.read_format, flags, 0, self.breakpoint_type,
                           *self.watched, self.branch_type,
                           mask if self.fields & REGS_USER else 0, 0, 0,
                           mask if self.fields & REGS_INTR else 0).ljust(size, b"\0")[:size]


def timer(fields=BASIC, **options):
    """An imprecise event: its samples name the instruction after the one that stalled."""
    return Event("cpu-clock", SOFTWARE, 0, fields, precise=0, **options)


def page_faults(fields=BASIC | ADDR, **options):
    return Event("page-faults", SOFTWARE, 2, fields, precise=0, **options)


def memory_loads(fields=MEMORY, **options):
    return Event("cpu/mem-loads,ldlat=30/P", RAW_PMU, 0x1cd, fields, **options)


def memory_stores(fields=MEMORY, **options):
    return Event("cpu/mem-stores/P", RAW_PMU, 0x82d0, fields, **options)


class Recording:
    def __init__(self, *events, arch="x86_64", comm="test"):
        """The architecture follows the binaries that are mapped. `comm` names process PID."""
        self.events = list(events) or [Event()]
        self.arch, self.release = arch, "6.12.0-test"
        self.records = []
        self.build_ids = {}  # path: (id, cpu mode)
        self.features = {}  # number: content, beside the usual ones
        self.tracepoint_formats = []  # (system, text)
        self.time = 10**9
        if comm:
            self.comm(comm, time=0)

    @staticmethod
    def event_id(event):
        return 100 + event

    def _tick(self, time):
        if time is not None:
            return time
        self.time += 1000
        return self.time

    def side_band(self, kind, body, misc=0, pid=PID, tid=None, cpu=0, time=None, event=0):
        """Any record of the kernel's but a sample."""
        number, spec = self.event_id(event), self.events[event]
        parts = ((TID, pid | (pid if tid is None else tid) << 32), (TIME, self._tick(time)),
                 (ID, number), (STREAM_ID, number), (CPU, cpu), (IDENTIFIER, number))
        trailer = words(*(value for bit, value in parts if spec.fields & bit))
        self.records.append(record(kind, body + trailer * spec.sample_id_all, misc))

    def comm(self, name, pid=PID, tid=None, exec=False, **where):
        body = struct.pack("<II", pid, pid if tid is None else tid) + c_string(name)
        self.side_band(COMM, body, exec << 13, pid, tid, **where)

    def fork(self, pid, tid=None, parent=PID, time=None, kind=FORK, **where):
        """A new process or, with pid == parent and a tid, a new thread."""
        time = self._tick(time)
        body = struct.pack("<IIIIQ", pid, parent, pid if tid is None else tid, parent, time)
        self.side_band(kind, body, 0, pid, tid, time=time, **where)

    def exit(self, pid=PID, tid=None, **where):
        self.fork(pid, tid, kind=EXIT, **where)

    def lost(self, count, **where):
        self.side_band(LOST, words(self.event_id(0), count), **where)

    def cgroup(self, number, path, **where):
        self.side_band(CGROUP_RECORD, words(number) + c_string(path), **where)

    def finish_round(self):
        self.records.append(record(FINISHED_ROUND))

    def mmap(self, path, start, size, offset=0, pid=PID, prot=5, mode=USER, build_id=None,
             inode=0, shared=False, **where):
        """An MMAP2 record, which holds `build_id` if one is given, and else `inode`."""
        identity = (struct.pack("<B3x20s", len(build_id), build_id) if build_id
                    else words(0, inode, 0))
        body = (struct.pack("<IIQQQ", pid, pid, start, size, offset) + identity
                + struct.pack("<II", prot, 1 if shared else 2) + c_string(path))
        misc = mode | (0 if prot & 4 else 1 << 13) | (1 << 14 if build_id else 0)
        self.side_band(MMAP2, body, misc, pid, **where)

    def _adopt(self, binary, path, mode, build_id):
        headers = output_of("readelf", "-hlW", binary)
        self.arch = "aarch64" if "AArch64" in headers else self.arch
        build_id = build_id_of(binary) if build_id is True else build_id
        if build_id:
            self.build_ids[str(path)] = (build_id, mode)
        return headers

    def map_binary(self, binary, base=PIE_BASE, path=None, build_id=True, data=False, **where):
        """Map the code, and with `data` the rest. Return what is added to link-time addresses.

        `path` is the name to record. `build_id` is True for the binary's own, None, or bytes.
        """
        path = path or pathlib.Path(binary).absolute()
        headers = self._adopt(binary, path, USER, build_id)
        bias = base if re.search(r"Type:\s+DYN", headers) else 0
        for *numbers, flags in re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) (...)", headers):
            offset, start, size = (int(number, 16) for number in numbers)
            slack = start % 4096
            if data or "E" in flags:
                prot = 1 | 2 * ("W" in flags) | 4 * ("E" in flags)
                self.mmap(path, bias + start - slack, (size + slack + 4095) & ~4095,
                          offset - slack, prot=prot, **where)
        return bias

    def map_kernel(self, vmlinux, slide=0, build_id=True):
        """Map from _text to _end, moved by the KASLR `slide`, which is returned."""
        self._adopt(vmlinux, "[kernel.kallsyms]", KERNEL, build_id)
        text, end = (symbols(vmlinux)[name] + slide for name in ("_text", "_end"))
        self.kernel_mmap("[kernel.kallsyms]_text", text, end - text, text)
        return slide

    def kernel_mmap(self, path, start, size, offset=0):
        """The kernel or a module, in the older MMAP record."""
        body = struct.pack("<IIQQQ", NO_PID, 0, start, size, offset) + c_string(path)
        self.side_band(MMAP, body, KERNEL, NO_PID, 0, time=0)

    def sample(self, ip, event=0, count=1, pid=PID, tid=None, cpu=0, time=None, period=1, addr=0,
               weight=0, instruction_latency=0, data_src=0, regs=None, callchain=(), raw=b"",
               read=(), branches=0, calls=(), stack=b"", mode=None, exact=None, cgroup=1):
        """Write the fields that the event has. `regs` maps perf's register numbers to values.

        The branch stack has either `branches` entries of no meaning, or the (from, to) of `calls`.
        """
        spec, number = self.events[event], self.event_id(event)
        mode = (KERNEL if ip >> 63 else USER) if mode is None else mode
        exact = spec.precise >= 2 if exact is None else exact
        values = [(regs or {}).get(reg, 0) for reg in sorted(spec.regs)]
        registers = words(0) if regs is None else words(2, *values)
        raw = padded(bytes(4) + raw)[4:]
        has_index, has_counters = spec.branch_type >> 17 & 1, spec.branch_type >> 19 & 1
        entries = [word for call in calls for word in (*call, 0)] or [7] * 3 * branches
        branches = len(entries) // 3
        for _ in range(count):
            parts = (
                (IDENTIFIER, words(number)), (IP, words(ip)),
                (TID, struct.pack("<II", pid, pid if tid is None else tid)),
                (TIME, words(self._tick(time))), (ADDR, words(addr)), (ID, words(number)),
                (STREAM_ID, words(number)), (CPU, words(cpu)), (PERIOD, words(period)),
                (READ, words(*read)), (CALLCHAIN, words(len(callchain), *callchain)),
                (RAW, struct.pack("<I", len(raw)) + raw),
                (BRANCH_STACK, words(branches, *[7] * has_index, *entries,
                                     *[7] * (branches * has_counters))),
                (REGS_USER, registers),
                (STACK_USER, words(len(stack)) + (stack and stack + words(len(stack)))),
                (WEIGHT, words(weight)), (WEIGHT_STRUCT, words(weight | instruction_latency << 32)),
                (DATA_SRC, words(data_src)), (TRANSACTION, words(0)), (REGS_INTR, registers),
                (PHYS_ADDR, words(0)), (CGROUP, words(cgroup)), (DATA_PAGE_SIZE, words(4096)),
                (CODE_PAGE_SIZE, words(4096)), (AUX, words(0)))
            body = b"".join(part for bit, part in parts if spec.fields & bit)
            self.records.append(record(SAMPLE, body, mode | EXACT_IP * exact))

    def compress(self, kind=COMPRESSED):
        """Pack the records so far."""
        self.records = packed_records(zstd_stream(b"".join(self.records)), kind)
        self.features[27] = struct.pack("<5I", 0, 1, 1, 1, 1 << 19)

    def _tracing_data(self):
        def sized(text):
            return words(len(text)) + text.encode()

        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")
        return (b"\x17\x08Dtracing0.6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0"
                + sized(page) + b"header_event\0" + sized("\n")
                + struct.pack("<II", 0, len(self.tracepoint_formats))
                + b"".join(c_string(system, 1) + struct.pack("<I", 1) + sized(text)
                           for system, text in self.tracepoint_formats) + bytes(16))

    def _build_id_records(self):
        return b"".join(record(BUILD_ID, struct.pack("<i20sB3x", -1, identity, len(identity))
                               + c_string(path, 64), mode | 1 << 15)
                        for path, (identity, mode) in self.build_ids.items())

    def _common_features(self, attr_size):
        descriptions = struct.pack("<II", len(self.events), attr_size) + b"".join(
            event.attr(attr_size) + struct.pack("<I", 1) + sized_string(event.name)
            + words(self.event_id(index)) for index, event in enumerate(self.events))
        return {3: sized_string("testhost"), 4: sized_string(self.release),
                6: sized_string(self.arch), 7: struct.pack("<II", 64, 64),
                11: struct.pack("<I", 2) + sized_string("perf") + sized_string("record"),
                12: descriptions, **self.features}

    def as_file(self, attr_size=128, finished=True):
        """Unless `finished`, it is what a killed perf leaves: no data size, no features."""
        features = self._common_features(attr_size)
        if self.tracepoint_formats:
            features[1] = self._tracing_data()
        if self.build_ids:
            features[2] = self._build_id_records()
        ids = words(*map(self.event_id, range(len(self.events))))
        attrs = b"".join(event.attr(attr_size) + words(104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        data, data_at = b"".join(self.records), 104 + len(ids) + len(attrs)
        table, contents = b"", b""
        for _, content in sorted(features.items()):
            table += words(data_at + len(data) + 16 * len(features) + len(contents), len(content))
            contents += content
        header = (b"PERFILE2" + words(104, attr_size + 16, 104 + len(ids), len(attrs), data_at,
                                      len(data) * finished, 0, 0)
                  + sum(1 << number for number in features).to_bytes(32, "little"))
        return header + ids + attrs + data + (table + contents) * finished

    def as_pipe(self, attr_size=128):
        head = [record(HEADER_ATTR, event.attr(attr_size) + words(self.event_id(index)))
                for index, event in enumerate(self.events)]
        head += [record(FEATURE, words(number) + content)
                 for number, content in sorted(self._common_features(attr_size).items())]
        if self.tracepoint_formats:
            tracing = padded(self._tracing_data())
            head.append(record(TRACING_DATA, words(len(tracing))) + tracing)
        return b"".join([b"PERFILE2", words(16), *head, self._build_id_records(), *self.records])

    def write(self, path="perf.data", **options):
        path = pathlib.Path(path).absolute()
        path.write_bytes(self.as_file(**options))
        return path

    def write_folder(self, path="perf.data", threads=2):
        """As `perf record --threads` does, with the records dealt out in turn."""
        path = pathlib.Path(path).absolute()
        path.mkdir()
        for thread in range(threads):
            (path / f"data.{thread}").write_bytes(b"".join(self.records[thread::threads]))
        header = copy.copy(self)
        header.records, header.features = [record(FINISHED_ROUND)], {**self.features, 24: words(1)}
        header.write(path / "data")
        return path
