#!/usr/bin/env python3
"""Show how the processor time of `accinst` grows when one part of a file grows. Needs accinst on the path.

Each shape is run at two sizes. A ratio near the factor between the sizes is linear, and one near its square is not.
"""

import argparse
import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FACTOR = 4
PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Shape:
    """A file's text, in which each part between « and » is repeated, with @ for its number and § for the next."""

    name: str
    template: str
    arguments: tuple[str, ...] = ("check",)

    def text(self, count: int) -> str:
        first, *others = self.template.split("«")
        for repeated, rest in (part.split("»") for part in others):
            first += "".join(repeated.replace("@", str(n)).replace("§", str(n + 1)) for n in range(1, count + 1))
            first += rest
        return first


def c(name: str, body: str, before: str = "") -> Shape:
    return Shape(f"{name}.c", f"{before}void f(int n, double *a, double *b) {{\ndouble s = 0;\n{body}}}\n")


def fortran(name: str, body: str) -> Shape:
    return Shape(f"{name}.f90", f"subroutine f(n, a, b)\ninteger :: n, i\nreal :: a(n), b(n), s\n{body}end\n")


def in_team(body: str) -> str:
    return f"#pragma omp parallel\n{{\n{body}}}\n"


def in_single(body: str) -> str:
    return f"#pragma omp parallel\n#pragma omp single\n{{\n{body}}}\n"


def in_loop(body: str, clauses: str = "") -> str:
    return f"#pragma omp parallel for {clauses}\n{FOR} {{\n{body}}}\n"


def in_do(body: str, clauses: str = "") -> str:
    return f"!$omp parallel do {clauses}\ndo i = 1, n\n{body}end do\n"


FOR = "for (int i = 0; i < n; i++)"
SCALARS, ARRAYS = "«double v@;\n»", "«double v@[9];\n»"
REALS, REAL_ARRAYS = "«real :: v@\n»", "«real :: v@(9)\n»"
FUNCTIONS = "«void f@(int n, double *a) {\n" + in_loop("a[i] = 1;\n") + "}\n»"
SUBROUTINES = "«subroutine f@(n, a)\nreal :: a(n)\n" + in_do("a(i) = 1\n") + "end\n»"
ONE_LINE = c("one-line", f'«_Pragma("omp parallel for") {FOR} s += a[i];»')
KERNEL = f"#pragma acc parallel loop\n{FOR} v@[i] = 1;\n"

SHAPES = [
    c("depend-tasks", in_single("«#pragma omp task depend(in: a[@]) depend(out: a[§])\na[§] = a[@];\n»")),
    fortran(
        "depend-tasks",
        "!$omp parallel\n!$omp single\n«!$omp task depend(in: a(@)) depend(out: a(§))\na(§) = a(@)\n!$omp end task\n»"
        "!$omp end single\n!$omp end parallel\n",
    ),
    c("tasks", in_single("«#pragma omp task\na[@] = 1;\n»")),
    c("tasks-in-loop", in_single(FOR + " {\n«#pragma omp task\na[@] += 1;\n»}\n")),
    c("sections", SCALARS + "#pragma omp parallel sections\n{\n«#pragma omp section\nv@ = v§;\n»}\n", "double v0;\n"),
    c("nowait-loops", in_team(f"«#pragma omp for nowait\n{FOR} a[i] += b[i];\n»")),
    c("nowait-arrays", ARRAYS + in_team(f"«#pragma omp for nowait\n{FOR} v@[i] = v§[i];\n»")),
    fortran(
        "nowait-arrays",
        REAL_ARRAYS + "!$omp parallel\n«!$omp do\ndo i = 1, n\nv@(i) = v@(i) + a(i)\nend do\n!$omp end do nowait\n»"
        "!$omp end parallel\n",
    ),
    c("orphaned-loops", f"«#pragma omp for\n{FOR} a[i] += b[i];\n»"),
    c("replicated-stores", SCALARS + in_team("«v@ += 1;\n»")),
    c("criticals", SCALARS + in_team("«#pragma omp critical(c@)\nv@ += 1;\n»")),
    c("reductions", SCALARS + in_loop("«v@ += a[i];\n»")),
    fortran("reductions", REALS + in_do("«v@ = v@ + a(i)\n»")),
    c("temporaries", SCALARS + in_loop("«v@ = a[i]; b[i] += v@;\n»")),
    c("loops-with-temporaries", SCALARS + "«" + in_loop("v@ = a[i]; b[i] = v@;\n") + "»"),
    c("loops-with-one-temporary", "«" + in_loop("s = a[i]; b[i] = s;\n") + "»"),
    c("stored-arrays", ARRAYS + in_loop("«v@[i] = v@[i + 1];\n»")),
    c("histograms", ARRAYS + in_loop("«v@[(int)b[i]] += b[i];\n»")),
    c("bins-of-one-array", in_loop("«{ int k = b[i]; a[k + i] += 1; }\n»")),
    c("guarded-stores", ARRAYS + in_loop("«v@[i] = 1; if (i == 1) v@[0] = 2;\n»")),
    c("optional-stores", SCALARS + in_loop("«if (n > @) v@ = a[i];\nb[i] += v@;\n»", "private(s«, v@»)")),
    c("lost-values", SCALARS + "«" + in_loop("v@ = a[i];\n", "private(v@)") + "b[0] += v@;\n»"),
    c("chained-tasks", in_single("«#pragma omp task depend(inout: s)\ns += @;\n»")),
    c("numbered-threads", SCALARS + in_team("int me = omp_get_thread_num();\n«if (me == @) v@ = 1;\nb[me] = v@;\n»")),
    c("strides", f"«#pragma acc parallel loop collapse(2)\n{FOR} for (int j = 0; j < n; j++) a[j * n + i] = @;\n»"),
    Shape("containers.cpp", "void f(int n) {\n«std::vector<int> v@;\n»" + in_loop("«v@.push_back(i);\n»") + "}\n"),
    c("default-none", SCALARS + in_loop("«a[i] += v@;\n»", "default(none)")),
    c("long-list", SCALARS + in_loop("«v@ = a[i]; b[i] += v@;\n»", "private(s«, v@»)")),
    c("clauses", SCALARS + in_loop("«v@ += a[i];\n»", "«reduction(+: v@) »")),
    c("data-clauses", ARRAYS + f"#pragma acc parallel loop «copy(v@) »\n{FOR} {{\n«v@[i] = 1;\n»}}\n"),
    c("enter-data", ARRAYS + "«#pragma acc enter data copyin(v@)\n»«#pragma acc exit data delete(v@)\n»"),
    c("enter-data-unbalanced", ARRAYS + "«#pragma acc enter data copyin(v@)\n»"),
    c("enter-data-kernels", ARRAYS + "«#pragma acc enter data copyin(v@)\n" + KERNEL + "g();\n»"),
    fortran("enter-data", REAL_ARRAYS + "«!$acc enter data copyin(v@)\n»«!$acc exit data delete(v@)\n»"),
    c("kernels-in-loop", ARRAYS + "for (int t = 0; t < n; t++) {\n«" + KERNEL + "»}\n"),
    c("conditional-updates", ARRAYS + "«if (n > @) {\n#pragma acc update device(v@)\n}\n»"),
    c("queues", ARRAYS + "«#pragma acc update device(v@) async(@)\n»«#pragma acc wait(@)\n»"),
    c("nested-data", ARRAYS + "«#pragma acc data copy(v@)\n{\n»s = 1;\n«}\n»"),
    c("labels", in_loop("«if (a[i] > @) goto l@;\nb[i] += 1;\nl@:;\n»")),
    fortran("labels", in_do("«if (a(i) > @) goto @\nb(i) = b(i) + 1\n@ continue\n»")),
    c("cases", in_loop("switch (n) {\n«case @: a[i] = @; break;\n»}\n")),
    fortran("else-ifs", in_do("if (n == 0) then\n«else if (n == @) then\na(i) = @\n»end if\n")),
    c("calls", in_loop("«g@(a, i);\n»"), "«void g@(double *a, int i) { a[i] = 1; }\n»"),
    c("branches", "«#ifdef A@\n" + in_loop("a[i] = 1;\n") + "#endif\n»"),
    c("elifs", "#if A == 0\n«#elif A == @\n" + in_loop("s += a[i];\n") + "»#endif\n"),
    c("fixes", "«" + in_loop("s += a[i];\n") + "»"),
    c("tried-fixes", f"«#pragma omp paralel for\n{FOR} a[i] = 1;\n#pragma omp parallel\n{FOR} a[i] += 1;\n»"),
    fortran("sentinel-typos", "«!$opm parallel do\ndo i = 1, n\na(i) = 1\nend do\n»"),
    c("suppressions", "«// accinst: ignore[missing-reduction]\n" + in_loop("s += a[i];\n") + "»"),
    fortran("continued-directive", REALS + in_do("a(i) = 1\n", "private(s &\n«!$omp , v@ &\n»!$omp )")),
    fortran("continued-statement", in_do("a(i) = 1 &\n«  + b(@) &\n»  + 1\n")),
    Shape("continued-fixed.f", "      SUBROUTINE F(A)\nC$OMP PARALLEL\n«C$OMP& PRIVATE(V@)\n»      A = 1\n«     & + V@\n»"
          "C$OMP END PARALLEL\n      END\n"),
    fortran("continued-clauses", REAL_ARRAYS + "!$acc data &\n«!$acc copy(v@) &\n»!$acc copy(a)\na = 1\n!$acc end data\n"),
    fortran("continued-call", in_do("call g(a &\n«  , b(@) & ! one more\n»  )\n")),
    c("continued-directive", SCALARS + in_loop("a[i] = 1;\n", "private(s \\\n«  , v@ \\\n»)")),
    c("continued-statement", in_loop("a[i] = 1 \\\n«  + b[@] \\\n»;\n")),
    Shape("functions.c", FUNCTIONS),
    Shape("subroutines.f90", SUBROUTINES),
    Shape("declare-target.c", "«double v@;\n#pragma omp declare target(v@)\n»"),
    ONE_LINE,
    Shape("one-line-json.c", ONE_LINE.template, ("check", "--format", "json")),
    Shape("diff.c", FUNCTIONS, ("--diff",)),
    Shape("diff.f90", SUBROUTINES, ("--diff",)),
]


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(shape: Shape, count: int, folder: Path) -> float | None:
    """The processor time of one run, or None if it takes too long."""
    (folder / shape.name).write_text(shape.text(count))
    before = seconds_of_children()
    try:
        command = ["accinst", *shape.arguments, shape.name]
        with tempfile.TemporaryDirectory() as empty_cache:
            env = os.environ | {"XDG_CACHE_HOME": empty_cache}
            subprocess.run(command, cwd=folder, env=env, capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return None
    return seconds_of_children() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the shapes with one of these in their names")
    parser.add_argument("--count", type=int, default=1000, help="the smaller size")
    parser.add_argument("--keep", type=Path, help="leave the larger files in this folder, for a profiler")
    options = parser.parse_args()
    print(f"{'shape':30}{options.count:>8}{options.count * FACTOR:>8}   ratio ({FACTOR} is linear)")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SHAPES:
            if options.words and not any(word in shape.name for word in options.words):
                continue
            folder = options.keep or Path(scratch)
            small = seconds(shape, options.count, folder)
            large = small and seconds(shape, options.count * FACTOR, folder)
            if small and large:
                print(f"{shape.name:30}{small:8.3f}{large:8.3f}{large / small:8.1f}", flush=True)
            else:
                print(f"{shape.name:30} takes over {PATIENCE_SECONDS} s", flush=True)


if __name__ == "__main__":
    main()
