"""The draws as docs/random.md words them, in exact arithmetic, against the page and the library."""

import ctypes
import math
import re
import struct
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import tap

PAGE = Path(__file__).resolve().parents[2] / "docs/random.md"
WORD = 2**32
HALF = Fraction(1, 2)


class Format(NamedTuple):
    number: int  # PLUGPU_TYPE_*
    digits: int
    least_exponent: int
    size: int

    def spacing(self, x: Fraction) -> Fraction:
        exponent = exponent_of(abs(x)) if x else self.least_exponent
        return Fraction(2) ** (max(exponent, self.least_exponent) - self.digits + 1)

    def nearest(self, x: Fraction) -> Fraction:
        return round(x / self.spacing(x)) * self.spacing(x)

    def at_most(self, x: Fraction) -> Fraction:
        return math.floor(x / self.spacing(x)) * self.spacing(x)

    def below(self, x: Fraction) -> Fraction:
        return self.at_most(x - Fraction(1, 2**1100))

    def fma(self, a: Fraction, b: Fraction, c: Fraction) -> Fraction:
        return self.nearest(a * b + c)

    def horner(self, x: Fraction, *coefficients: float) -> Fraction:
        result = Fraction(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = self.fma(result, x, Fraction(coefficient))
        return result

    def bits(self, x: Fraction, negative: bool = False) -> int:
        steps = int(abs(x) / self.spacing(x))
        exponent = max(exponent_of(abs(x)), self.least_exponent) if x else self.least_exponent
        sign = int(x < 0 or negative) << (8 * self.size - 1)
        return sign | (((exponent - self.least_exponent) << (self.digits - 1)) + steps)

    def real(self, bits: int) -> Fraction:
        packed = bits.to_bytes(self.size, "little")
        return Fraction(struct.unpack("<d" if self.size == 8 else "<f", packed)[0])


FLOAT = Format(0, 24, -126, 4)
DOUBLE = Format(1, 53, -1022, 8)
FORMATS = {"float": FLOAT, "double": DOUBLE, "Float16": Format(2, 11, -14, 2),
           "BFloat16": Format(3, 8, -126, 2)}


def exponent_of(x: Fraction) -> int:
    guess = x.numerator.bit_length() - x.denominator.bit_length()
    return guess if Fraction(2) ** guess <= x else guess - 1


def hexes(text: str) -> list[float]:
    return [float.fromhex(word) for word in text.split()]


def signed(word: int) -> int:
    return (word + WORD // 2) % WORD - WORD // 2


def block(seed: int, subsequence: int, number: int) -> tuple[int, int, int, int]:
    (y, x), (w, z), (k1, k0) = (divmod(n, WORD) for n in (number, subsequence, seed))
    for _ in range(10):
        p, q = divmod(x * 0xD2511F53, WORD), divmod(z * 0xCD9E8D57, WORD)
        x, y, z, w = q[0] ^ y ^ k0, q[1], p[0] ^ w ^ k1, p[1]
        k0, k1 = (k0 + 0x9E3779B9) % WORD, (k1 + 0xBB67AE85) % WORD
    return x, y, z, w


def turned_root(form: Format, s: Fraction, b: int, sine: Fraction,
                cosine: Fraction) -> list[Fraction]:
    bias, turns = (0x5F3759DF, 2) if form is FLOAT else (0x5FE6EB50C7B537A9, 3)
    i = form.real(bias - (form.bits(s) >> 1))
    g, h = form.nearest(s * i), i / 2
    for _ in range(turns):
        e = form.fma(-g, h, HALF)
        g, h = form.fma(g, e, g), form.fma(h, e, h)
    r = form.fma(form.fma(-g, g, s), h, g) * (-1 if b >> 31 else 1)
    return [form.nearest(r * x) for x in ((sine, cosine) if b >> 30 & 1 else (cosine, sine))]


def float_pair(a: int, b: int) -> list[Fraction]:
    near, fma, horner = FLOAT.nearest, FLOAT.fma, FLOAT.horner
    d = near((near(Fraction(signed(a))) + HALF) / WORD)
    f, n = d, 0
    if not a >> 31:
        f, n = FLOAT.real(FLOAT.bits(d) & 0x7FFFFF | 0x3F000000) - 1, 126 - (FLOAT.bits(d) >> 23)
    slope = horner(f, *hexes("-2 1.fffec0p-1 -1.55a380p-1 1.f314b0p-2 -1.0df2fap-1 -1.7203a4p-2"
                             " -1.354430p+1 -1.a389cep+1 -1.6a073ap+1"))
    s = fma(f, slope, near(n * Fraction(float.fromhex("1.62e430"))))
    t = near((near(Fraction(signed(b << 2))) + HALF) * Fraction(float.fromhex("1.921fb6p-32")))
    q = near(t * t)
    sine = fma(horner(q, *hexes("-1.555546p-3 1.110778p-7 -1.995408p-13")), near(t * q), t)
    cosine = horner(q, *hexes("1 -1p-1 1.55554ap-5 -1.6c0c2ap-10 1.99e912p-16"))
    return turned_root(FLOAT, s, b, sine, cosine)


def double_pair(a: int, further_a: int, b: int, further_b: int) -> list[Fraction]:
    near, fma, horner = DOUBLE.nearest, DOUBLE.fma, DOUBLE.horner
    d = near((signed(a) * WORD + further_a + HALF) / 2**64)
    u = near(d + 1) if d < 0 else d
    n = 0
    while u * 2**n < Fraction(float.fromhex("1.6a09e667f3bcdp-1")):
        n += 1
    f = u * 2**n - 1 if n else d
    i = near(HALF - f / 4)
    for _ in range(4):
        i = fma(i, fma(-near(f + 2), i, Fraction(1)), i)
    t = near(f * i)
    q = near(t * t)
    atanh = fma(horner(q, *(1 / k for k in range(3, 22, 2))), near(t * q), t)
    s = fma(atanh, Fraction(-4), near(n * Fraction(float.fromhex("1.62e42fefa39ef"))))

    t = near(near((signed(b << 2) * 2**30 + further_b + HALF) / 2**62) * Fraction(math.pi / 2))
    q = near(t * t)
    taylor = [(-1) ** (k // 2) / math.factorial(k) for k in range(18)]
    sine = fma(horner(q, *taylor[3::2]), near(t * q), t)
    return turned_root(DOUBLE, s, b, sine, horner(q, *taylor[0::2]))


class Draw(NamedTuple):
    name: str
    form: Format
    first: float
    second: float
    seed: int
    subsequence: int = 0
    offset: int = 0

    def defined(self, index: int) -> int:
        wide = DOUBLE if self.form is DOUBLE else FLOAT
        first, second = wide.nearest(Fraction(self.first)), wide.nearest(Fraction(self.second))
        number, place = divmod(self.offset + index, 4)
        number += 2**63 if self.name == "normal" else 0
        words = block(self.seed, self.subsequence, number)
        further = block(self.seed, self.subsequence, number + 2**62)
        if self.name == "normal":
            a, b = place & 2, place | 1
            pair = (float_pair(words[a], words[b]) if wide is FLOAT
                    else double_pair(words[a], further[a], words[b], further[b]))
            value = wide.fma(pair[place % 2], second, first)
        else:
            u = Fraction((words[place] * WORD + further[place]) >> (64 - wide.digits),
                         2**wide.digits)
            value = min(wide.fma(u, wide.nearest(second - first), first), wide.below(second))
            least = -self.form.at_most(-first)
            if value < least:
                return self.form.bits(least, negative=first < 0)
            value = min(value, self.form.below(second))
        return self.form.bits(self.form.nearest(value), negative=value < 0)

    def by_library(self, count: int) -> list[int]:
        library = ctypes.CDLL("libplugpu.so.1")
        u64, size = ctypes.c_uint64, self.form.size
        generator, memory = (u64 * 6)(), (u64 * count)()
        statuses = [
            library.plugpu_generator_init(generator, u64(self.seed), u64(self.subsequence)),
            library.plugpu_generator_set_offset(generator, u64(self.offset)),
            library["plugpu_generator_" + self.name](
                generator, None, self.form.number, memory, u64(count),
                ctypes.c_double(self.first), ctypes.c_double(self.second)),
        ]
        assert not any(statuses), statuses
        data = bytes(memory)
        return [int.from_bytes(data[at:at + size], "little") for at in range(0, count * size, size)]


class Definition(tap.Case):
    def assert_defined(self, draw: Draw, count: int) -> list[int]:
        values = [draw.defined(index) for index in range(count)]
        self.assertEqual(draw.by_library(count), values, draw)
        return values

    def test_the_known_answers_follow_from_the_definition(self) -> None:
        rows = re.findall(r"^\| `(uniform|normal)(?:\((.+), (.+)\))?`(?: of `(\w+)`)? "
                          r"\| (\d+) \| (\d+) \| `(.+)` \|$", PAGE.read_text(), re.MULTILINE)
        seen = set()
        for name, first, second, type_name, seed, subsequence, answers in rows:
            draw = Draw(name, FORMATS[type_name or "float"], float(first or 0), float(second or 1),
                        int(seed), int(subsequence))
            known = [int(word, 16) for word in answers.split()]
            self.assertEqual(self.assert_defined(draw, len(known)), known, draw)
            seen.add((name, draw.form))
        self.assertEqual(len(seen), 2 * len(FORMATS))

    def test_the_library_follows_it_to_the_end_of_a_sequence(self) -> None:
        count = 101
        for form in FORMATS.values():
            for name in ("uniform", "normal"):
                self.assert_defined(Draw(name, form, -1.7, 3.1, 0x0123456789ABCDEF,
                                         0xFEDCBA9876543210, 2**64 - 1 - count), count)

    def test_the_library_follows_it_among_subnormals_and_at_the_ends_of_a_range(self) -> None:
        for name, type_name, first, second in (
                ("uniform", "Float16", -4e-8, 2e-7), ("uniform", "Float16", -3e-7, 0),
                ("uniform", "Float16", -65504, 65504), ("uniform", "Float16", -1.003, -1.0001),
                ("normal", "Float16", 0, 1e-7), ("normal", "Float16", 0, 1e-4),
                ("uniform", "BFloat16", 0.991, 1.02), ("uniform", "BFloat16", -2e-40, 3e-40),
                ("normal", "BFloat16", 0, 1e-39), ("uniform", "double", 1, 1 + 2**-51),
                ("uniform", "double", -2e-323, -5e-324), ("normal", "double", 0, 1e-310)):
            self.assert_defined(Draw(name, FORMATS[type_name], first, second, 7), 60)


if __name__ == "__main__":
    tap.main(Definition)
