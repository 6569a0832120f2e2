"""StreamIt's types, expressions and statements, on the interpreter and as native code."""

from program import main, settings
from streams import StreamCase

DECLARATIONS = """
struct Tick { int size; float[2] quote; }
struct Book { Tick[N] ticks; complex z; };
static { int N = 3; float[N] table; init { for (int i = 0; i < N; i++) table[i] = i * LATER; } }
static { int[2] primes = {2, 3}; }
"""

# Statements, and what they print.
CASES = [
    # Literals.
    ("p(087); p(0xFFFFFFFF); p(-2147483648); p(0x7fffffff + 1);", "87 -1 -2147483648 -2147483648"),
    ("p(1.5); p(2e-3); p(1.5f); p(.5); p(5.); p(pi);", "1.5 0.002 1.5 0.5 5.0 3.1415927"),
    (r'p("a\x41\101\"\\"); p(true); p(false); p(2.5i);', 'aAA"\\ true false 0.0+2.5i'),
    # Printed forms.
    ("p(3.0); p(0.1); p(-0.0); p(0.001); p(0.00025);", "3.0 0.1 -0.0 0.001 2.5E-4"),
    ("p(9999999.0); p(1e7); p(1.25e10); p(100.0);", "9999999.0 1.0E7 1.25E10 100.0"),
    ("p(0.0 / 0); p(1.0 / 0); p(-1.0 / 0);", "NaN Infinity -Infinity"),
    ("double d = 0.1; p(d); d = 1; p(d / 3);", "0.10000000149011612 0.3333333333333333"),
    ('p("x" + 1 + 2); p(1 + 2 + "x" + 0.5 + true); print(1); print("b"); println();',
     "x12 3x0.5true 1b"),
    # Precedence.
    ("p(1 + 1 << 2); p(16 >> 1 * 2); p(1 | 2 & 2); p(6 ^ 3 & 1); p(2 & 2 == 2);", "5 16 2 1 0"),
    ("p(true || false && false); p(false ? 1 : true ? 2 : 3); p(10 - 3 - 2);", "true 2 5"),
    ("p(-(int)2.5 * 2); p((float)1 / 2); p(!false == true); p(~5); p(1 < 2 == 2 < 3);",
     "-4 0.5 true -6 true"),
    # Integers.
    ("int a = -7; p(a / 2); p(a % 2); p(7 % -2); p(a >> 1); p(1 << 33); p(a << -1);",
     "-3 -1 1 -4 2 -2147483648"),
    ("int a = -2147483648; p(a / -1); p(a % -1); p(abs(a)); p(65536 * 65536);",
     "-2147483648 0 -2147483648 0"),
    ("boolean t = true; p(t + 2147483647); p(t & false); p(t ^ t);", "-2147483648 false false"),
    # Conversions.
    ("int i = -2.9; p(i); bit b = 6; p(b); boolean t = 0.5; p(t); p(b + b); p(b ^ b);",
     "-2 1 true 2 0"),
    ("p((int)1e20); p((bit)2); p((boolean)0); p((complex)2); p(true ? 1 : 2.5);",
     "2147483647 1 false 2.0+0.0i 1.0"),
    ("float f = 16777216; p(f + 1 + 1); p(16777217 == f); p(7.5 % 2);", "1.6777216E7 true 1.5"),
    ("int i = 5; i *= 1.5; p(i); i /= 2; i <<= 2; i >>= 1; i -= 1; i += 0.9; p(i);", "7 5"),
    # Order of evaluation.
    ("int i = 1; p(i++ + i++ * i); p(--i); p(i--); p(i); i += i++; p(i);", "7 2 2 1 2"),
    ("int[3] a; int i; a[i++] = i; a[i++] += 5; a[2]++; p(a[0]); p(a[1]); p(a[2]);", "1 5 1"),
    ("int i; p(false && i++ > 0); p(true || i++ > 0); p(i); float f; f++; p(f);",
     "false true 0 1.0"),
    # Functions.
    ("p(sqrt(2)); p(pow(2, 10)); p(floor(-1.5)); p(ceil(1.2)); p(round(-2.5)); p(round(2.5));",
     "1.4142135 1024.0 -2.0 2.0 -2.0 3.0"),
    ("p(abs(-3)); p(abs(-3.5)); p(min(2, 3)); p(max(2, 3.5)); p(sqrt((double)2));",
     "3 3.5 2 3.5 1.4142135623730951"),
    ("p(sin(1)); p(cos(1)); p(tan(1)); p(exp(1)); p(log(2));",
     "0.84147096 0.5403023 1.5574077 2.7182817 0.6931472"),
    ("p(asin(1)); p(acos(1)); p(atan(1)); p(atan2(1, -1));", "1.5707964 0.0 0.7853982 2.3561945"),
    # Complex numbers.
    ("complex z = 3 + 4i; p(abs(z)); p(z * z); p(z / (1 - 2i)); p(-z / 2); p(z == 3 + 4i);",
     "5.0 -7.0+24.0i -1.0+2.0i -1.5-2.0i true"),
    ("complex z; z.imag = 1; z.real += 1; z = z * z; p(z.imag); p(arg(z)); p(csqrt(-4));",
     "2.0 1.5707964 0.0+2.0i"),
    ("p(exp(0i)); p(log(1 + 0i)); p(sqrt(2i)); p(cos(0i).real); p(sin(0i).real);",
     "1.0+0.0i 0.0+0.0i 1.0+1.0i 1.0 0.0"),
    # Arrays and structs are values.
    ("int[2][2] m = {{1, 2}, {3, 4}}, k = m; k[1][0] = 9; p(m[1][0]); p(k[1][0]); p(k[0][1]);",
     "3 9 2"),
    ("int n = 2; int[n] a = {1, 2, 3}; int[3][2] m = {{4}, {5, 6}}; p(a[2]); p(m[1][1]);", "3 6"),
    ("int n = 2; float[n + 1][2] a, b; a[2][1] = 1; b[0] = a[2]; a[2][1] = 2; p(b[0][1]);", "1.0"),
    ("for (int i = 0; i < 2; i++) { int[1] t = {5}; int z; t[0]++; z++; p(t[0] + z); }", "7 7"),
    ("Book b; b.ticks[2].quote[1] = 2; Book c = b; c.ticks[2].quote[1] *= 2; c.z = 1i;"
     "p(b.ticks[2].quote[1]); p(c.ticks[2].quote[1]); p(c.ticks[0].size); p(b.z);",
     "2.0 4.0 0 0.0+0.0i"),
    ("int[2] a = primes; a[0] = 7; p(spoil(a)); p(a[1]); p(primes[0]); p(pair(4)[1]);", "8 3 2 5"),
    ("p(table[2]); p(factorial(10)); p(half(7.9)); p(max3(1, 5, 2));", "4.0 3628800 3 5"),
    ("float[2][1] f = {{2.5}, {0}}; int[2][1] n = f; bit[1] b = n[0]; p(n[0][0]); p(b[0]);", "2 1"),
    # Statements and names.
    ("int x = 1; { int x = x + 1; p(x); } p(x); int sin = 2; p(sin * sin(0)); int Main; p(Main);",
     "2 1 0.0 0"),
    ("for (int i = 0, j = 9; ; i++, j--) { if (i == 1) continue; if (i > 2) break; p(j); };;",
     "9 7"),
    ("int i; do { i++; if (i < 3) continue; p(i); } while (i < 4); while (i) i--; p(i);", "3 4 0"),
    ("if (false) if (true) p(1); else p(2); /* p(3); */ p(4); // p(5);\n", "4"),
    ("int add = 1, loop = 2, init = 3, filter; add += loop; filter = init; p(add + filter);", "6"),
]  # fmt: skip

HELPERS = """
int spoil(int[2] a) { a[1] = 1; return a[0] + a[1]; }
int[2] pair(int x) { int[2] made = {x, x + 1}; return made; }
int factorial(int n) { if (n < 2) return 1; return n * factorial(n - 1); }
int half(int x) { return x / 2.0; }
int max3(int a, int b, int c) { return max(a, max(b, c)); }
"""


class Code(StreamCase):
    def test_each_case(self) -> None:
        body = "".join(f'{{ {code} println("|"); }}\n' for code, _ in CASES)
        body = body.replace(" p(", " println(").replace(";p(", ";println(")
        program = (
            f"static {{ int LATER = 2; }} {DECLARATIONS}"
            f"void->void filter Main {{ {HELPERS} work {{ {body} }} }}"
        )
        lines = sum(len(expected.split()) + 1 for _, expected in CASES)
        for native in ("off", "on"):
            out = self.printed(program, "--items", str(lines), *settings(f"native={native}"))
            for (code, expected), got in zip(CASES, out.split("|"), strict=False):
                with self.subTest(code=code, native=native):
                    self.assertEqual(" ".join(got.split()), expected)
            self.assertEqual(out.count("\n"), lines)


if __name__ == "__main__":
    main()
