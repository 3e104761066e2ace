# SPDX-License-Identifier: GPL-2.0-or-later
"""Damage an ELF file at random: its headers, any section, or the meaning of its DWARF."""
import collections
import re
import struct

from harness import output_of

EXTREMES = (0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 2**31 - 1, 2**31, 2**32 - 1, 2**40, 2**63 - 1,
            2**63, 2**64 - 8, 2**64 - 1)
CONSTANT_WIDTHS = {"data1": 1, "data2": 2, "data4": 4, "data8": 8, "sec_offset": 4, "addr": 8}
REFERENCE_WIDTHS = {"ref4": 4, "ref_udata": 1, "GNU_ref_alt": 4}
# The entries around a reference, and those of its unit by tag, are offsets in the unit.
Reference = collections.namedtuple("Reference", "at width enclosing by_tag")


class Damager:
    def __init__(self, binary):
        self.clean = binary.read_bytes()
        programs_at, sections_at = struct.unpack_from("<QQ", self.clean, 32)
        program_count, _, section_count = struct.unpack_from("<HHH", self.clean, 56)
        self.headers = [(16, 48), (programs_at, 56 * program_count),
                        (sections_at, 64 * section_count)]
        listed = re.findall(r"\] (\S+) +(?!NOBITS)\w+ +\w{16} (\w+) (?!0+ )(\w+)",
                            output_of("readelf", "-SW", binary))
        self.sections = {name: (int(start, 16), int(size, 16)) for name, start, size in listed}
        self.references, self.constants = [], []
        self._list_attributes(output_of("readelf", "-wiN", "-W", binary))

    def _list_attributes(self, listing):
        start, enclosing = self.sections[".debug_info"][0], []
        for line in listing.split("Contents of the .debug_types")[0].splitlines():
            if match := re.match(r" +Compilation Unit @ offset (\w+)", line):
                unit, by_tag = int(match[1], 0), collections.defaultdict(list)
            elif match := re.match(r" <(\d+)><(\w+)>: .*\((\w+)\)", line):
                enclosing = enclosing[:int(match[1])] + [int(match[2], 16) - unit]
                by_tag[match[3]].append(enclosing[-1])
            elif match := re.match(r" +<(\w+)> +\w+ *: \((\w+)\)", line):
                at = start + int(match[1], 16)
                if match[2] in REFERENCE_WIDTHS:
                    self.references.append(
                        Reference(at, REFERENCE_WIDTHS[match[2]], enclosing, by_tag))
                elif match[2] in CONSTANT_WIDTHS:
                    self.constants.append((at, CONSTANT_WIDTHS[match[2]]))

    @staticmethod
    def _put(image, at, width, value):
        width = min(width, len(image) - at)
        image[at:at + width] = (value % 2**(8 * width)).to_bytes(width, "little")

    def _scribble(self, image, random, start, size):
        width = random.choice((1, 1, 2, 4, 8))
        value = random.choice((random.choice(EXTREMES), random.getrandbits(8 * width)))
        self._put(image, start + random.randrange(size) // width * width, width, value)

    def header(self, image, random):
        self._scribble(image, random, *random.choice(self.headers))

    def section(self, image, random):
        where = random.choice(list(self.sections.values()))
        for _ in range(8):
            self._scribble(image, random, *where)

    def debug_section(self, image, random):
        self._scribble(image, random, *random.choice(
            [where for name, where in self.sections.items() if name.startswith(".debug")]))

    def code(self, image, random):
        for _ in range(16):
            self._scribble(image, random, *self.sections[".text"])

    def cycle(self, image, random):
        """Make an entry refer to itself, or to one that it is inside."""
        reference = random.choice(self.references)
        self._put(image, reference.at, reference.width, random.choice(reference.enclosing[-2:]))

    def wrong_kind(self, image, random):
        reference = random.choice(self.references)
        self._put(image, reference.at, reference.width,
                  random.choice(random.choice(list(reference.by_tag.values()))))

    def absurd_number(self, image, random):
        self._put(image, *random.choice(self.constants), random.choice(EXTREMES))

    def damaged(self, random):
        """The file's bytes, hurt in one way, a few times or many."""
        image = bytearray(self.clean)
        hurt = random.choice((self.header, self.section, self.debug_section, self.code, self.cycle,
                              self.wrong_kind, self.absurd_number))
        for _ in range(random.choice((1, 3, 10) if hurt == self.header else (2, 10, 50, 200))):
            hurt(image, random)
        return image
