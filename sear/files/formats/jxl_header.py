"""The header of a JPEG XL codestream (ISO 18181-1, annex D), which imagecodecs neither reports nor sets."""

from dataclasses import dataclass

from sear.errors import PhotoError
from sear.files.formats import refusals

SIGNATURE = b"\xff\x0a"
SRGB = (1, 13)
_ALPHA, _SPOT, _BLACK, _SENSOR = 0, 2, 4, 5
_PRIMARIES = {1: 1, 9: 9, 11: 12}  # H.273's numbers by JPEG XL's, under D65. Those of transfers agree.
_TRANSFERS = (1, 8, 13, 16, 17, 18)
_PEAKS = {16: 0x70E2, 18: 0x63D0}  # PQ's 10,000 nits and HLG's 1,000, as half floats
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))

# A number is one of four ranges, each given as its first value and its bits.
Ranges = tuple[tuple[int, int], ...]
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))
_DEPTH = ((8, 0), (10, 0), (12, 0), (1, 6))
_CHANNELS = ((0, 0), (1, 0), (2, 4), (1, 12))


class _Bits:
    """A stream of bits, the lowest first. `at` is the place for reading or for writing."""

    def __init__(self, data: bytes = b"") -> None:
        self.value, self.at = int.from_bytes(data, "little"), 0

    def read(self, count: int = 1) -> int:
        self.at += count
        return self.value >> (self.at - count) & (1 << count) - 1

    def number(self, ranges: Ranges) -> int:
        first, count = ranges[self.read(2)]
        return first + self.read(count)

    def write(self, value: int, count: int = 1) -> None:
        self.value |= value << self.at
        self.at += count

    def write_number(self, value: int, ranges: Ranges) -> None:
        choice = next(at for at, (first, count) in enumerate(ranges) if 0 <= value - first < 1 << count)
        self.write(choice | (value - ranges[choice][0]) << 2, 2 + ranges[choice][1])


@dataclass
class Header:
    """cicp: None where only a profile describes the colours. xyb: it is lossy.

    length: in bytes; right only for the plain headers that imagecodecs writes.
    """

    width: int
    height: int
    turn: int = 1
    bits: int = 8
    small_buffers: int = 1
    alpha: bool = False
    premultiplied: bool = False
    others: int = 0
    xyb: bool = True
    grey: bool = False
    cicp: tuple[int, int] | None = SRGB
    length: int = 0


def read(codestream: bytes) -> Header:
    bits = _Bits(codestream[2:4096])
    header = Header(*_size(bits))
    if not bits.read():
        if bits.read():
            header.turn = bits.read(3) + 1
            _skip_other_sizes(bits)
            if bits.read():
                raise refusals.animation()
        header.bits, header.small_buffers = _depth(bits), bits.read()
        for _ in range(bits.number(_CHANNELS)):
            _channel(bits, header)
        header.xyb = bool(bits.read())
        if not bits.read():
            _colour(bits, header)
        bits.read(2)  # no extensions
    header.length = (16 + bits.at + 1 + 7) // 8  # After the flag for the default transforms, to a whole byte.
    return header


def relabelled(codestream: bytes, depth: int, colours: tuple[int, int] | bytes) -> bytes:
    """A codestream from imagecodecs, with this depth and these code points or this profile."""
    old, bits = read(codestream), _Bits()
    peak = None if isinstance(colours, bytes) else _PEAKS.get(colours[1])
    bits.write(0)
    bits.write_number(old.height, _SIDE)
    bits.write(0, 3)
    bits.write_number(old.width, _SIDE)
    bits.write(*((0b10, 8) if peak else (0, 2)))  # not the defaults; with a peak, the optional fields
    bits.write(0)
    bits.write_number(depth, _DEPTH)
    bits.write(old.small_buffers)
    bits.write_number(old.alpha, _CHANNELS)
    if old.alpha:
        bits.write(0, 4)  # alpha, of whole numbers
        bits.write_number(depth, _DEPTH)
        bits.write(0, 5)  # full size, unnamed, straight
    bits.write(old.xyb | isinstance(colours, bytes) << 2, 3)
    bits.write_number(old.grey, _ENUM)
    if not isinstance(colours, bytes):
        primaries = [] if old.grey else [own for own, code in _PRIMARIES.items() if code == colours[0]]
        for value in (1, *primaries):
            bits.write_number(value, _ENUM)
        bits.write(0)
        for value in (colours[1], 1):
            bits.write_number(value, _ENUM)
    if peak:
        bits.write(peak << 1, 50)
    bits.write(0b100, 3)  # no extensions, and the default transforms
    if isinstance(colours, bytes):
        _write_profile(bits, colours)
    return SIGNATURE + bits.value.to_bytes((bits.at + 7) // 8, "little") + codestream[old.length :]


def can_name(cicp: tuple[int, int]) -> bool:
    return cicp[0] in _PRIMARIES.values() and cicp[1] in _TRANSFERS


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits.read()

    def side() -> int:
        return 8 * (bits.read(5) + 1) if small else bits.number(_SIDE)

    height, ratio = side(), bits.read(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height


def _skip_other_sizes(bits: _Bits) -> None:
    """The size to show it at, and that of a preview."""
    if bits.read():
        _size(bits)
    if bits.read():
        ranges = tuple((0, count) for count in ((0, 0, 5, 9) if bits.read() else (6, 8, 10, 12)))
        bits.number(ranges)
        if not bits.read(3):
            bits.number(ranges)


def _depth(bits: _Bits) -> int:
    """0 for floating point."""
    if not bits.read():
        return bits.number(_DEPTH)
    bits.number(_DEPTH)
    bits.read(4)
    return 0


def _channel(bits: _Bits, header: Header) -> None:
    kind, premultiplied = _ALPHA, 0
    if not bits.read():
        kind = bits.number(_ENUM)
        _depth(bits)
        bits.number(((0, 0), (3, 0), (4, 0), (1, 3)))
        bits.read(8 * bits.number(((0, 0), (0, 4), (16, 5), (48, 10))))
        premultiplied = bits.read({_ALPHA: 1, _SPOT: 64}.get(kind, 0))
    if kind in (_BLACK, _SENSOR):
        raise PhotoError("SEAR cannot read this kind of JPEG XL (CMYK, or a sensor's data)")
    if kind == _ALPHA and not header.alpha:
        header.alpha, header.premultiplied = True, bool(premultiplied)
    else:
        header.others += 1


def _colour(bits: _Bits, header: Header) -> None:
    has_profile, space = bits.read(), bits.number(_ENUM)
    header.grey, header.cicp = space == 1, None
    if has_profile or space > 1 or bits.number(_ENUM) != 1:
        return
    primaries = 1 if header.grey else _PRIMARIES.get(bits.number(_ENUM))
    if primaries and not bits.read():
        header.cicp = (primaries, bits.number(_ENUM))
        bits.number(_ENUM)


def _write_profile(bits: _Bits, icc: bytes) -> None:
    """In the plainest form that annex E allows: its header less the predicted one, then the rest as it is."""
    expected = bytearray(128)
    expected[:24] = len(icc).to_bytes(4) + bytes(4) + b"\4\0\0\0mntrRGB XYZ "
    expected[36:44] = b"acsp\0" + {b"A": b"PPL", b"M": b"SFT"}.get(icc[40:41], bytes(3))
    expected[42:44] = {b"SG": b"I ", b"SU": b"NW"}.get(icc[40:42], expected[42:44])
    expected[68:84] = bytes.fromhex("0000f6d6 00010000 0000d32d") + icc[4:8]
    commands = b"\0\1" + _varint(len(icc) - 128)
    residue = bytes((byte - guess) % 256 for byte, guess in zip(icc, expected, strict=False))
    data = _varint(len(icc)) + _varint(len(commands)) + commands + residue + icc[128:]
    bits.write(3 | len(data) % 4096 << 2, 14)
    for shift in range(12, len(data).bit_length(), 8):
        bits.write(1 | (len(data) >> shift) % 256 << 1, 9)
    bits.write(0)
    # One prefix code for all contexts, of 256 symbols with 8 bits each.
    for value, count in ((0b10, 4), (1, 1), (15, 4), (1, 1), (7, 4), (127, 7), (0, 2), (1 << 20, 36)):
        bits.write(value, count)
    bits.write(int("".join(f"{byte:08b}" for byte in data)[::-1], 2), 8 * len(data))


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)
