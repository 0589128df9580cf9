#!/usr/bin/env python3
"""Time `acclsp` from an edit to its diagnostics, against `gfortran -fsyntax-only` on the same 10,000-line file.

Needs acclsp and gfortran on the path.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PROCEDURES = 500
PROCEDURE = """subroutine step{n}(n, a, b, total)
  implicit none
  integer, intent(in) :: n
  real(8), intent(inout) :: a(n), b(n), total
  integer :: i
  real(8) :: t
  ! Smooth, and then copy back.
  !$omp parallel private(t)
  !$omp do reduction(+: total)
  do i = 2, n - 1
    t = a(i - 1) + a(i + 1)
    b(i) = 0.5d0 * t
    total = total + t
  end do
  !$omp do
  do i = 1, n
    a(i) = b(i)
  end do
  !$omp end parallel
end subroutine
"""


class Server:
    def __init__(self, file: Path) -> None:
        self.process = subprocess.Popen(["acclsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = file.as_uri(), 0
        self.send({"id": 1, "method": "initialize", "params": {"capabilities": {}}})
        self.receive()
        self.send({"method": "initialized", "params": {}})
        document = {"uri": self.uri, "languageId": "fortran", "version": 0, "text": file.read_text()}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split()[1])
        return json.loads(self.process.stdout.read(length + 2))

    def edit(self, line: int, column: int, removed: int, text: str) -> None:
        self.change((line, column), (line, column + removed), text)

    def replace_lines(self, line: int, removed: int, text: str) -> None:
        self.change((line, 0), (line + removed, 0), text)

    def change(self, start: tuple[int, int], end: tuple[int, int], text: str) -> None:
        self.version += 1
        span = {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}
        document = {"uri": self.uri, "version": self.version}
        changes = [{"range": span, "text": text}]
        self.send({"method": "textDocument/didChange", "params": {"textDocument": document, "contentChanges": changes}})

    def wait_for(self, count: int) -> float:
        """Milliseconds until the latest version's diagnostics come. There must be `count` of them."""
        start = time.perf_counter()
        while (params := self.receive().get("params", {})).get("version") != self.version:
            pass
        assert len(params["diagnostics"]) == count, params
        return 1e3 * (time.perf_counter() - start)

    def mistype(self, procedure: int, is_wrong: bool) -> None:
        self.edit(20 * procedure + 7, 17, 1, "x" if is_wrong else "p")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "big.f90")
        file.write_text("".join(PROCEDURE.format(n=n) for n in range(PROCEDURES)))
        server = Server(file)
        print(f"open: {server.wait_for(0):.0f} ms")
        compiles, inside, outside, between = [], [], [], []
        for turn in range(10):
            start = time.perf_counter()
            subprocess.run(["gfortran", "-fsyntax-only", "-fopenmp", file], cwd=folder, check=True)
            compiles.append(1e3 * (time.perf_counter() - start))
            for is_wrong in (True, False) * 5:
                server.mistype(50 * turn, is_wrong)
                inside.append(server.wait_for(int(is_wrong)))
            server.edit(0, 0, 0, " ")
            outside.append(server.wait_for(0))
            for removed, text in [(0, "! A comment between two procedures.\n"), (1, "")]:
                server.replace_lines(20 * (50 * turn + 1), removed, text)
                between.append(server.wait_for(0))
        compiler = statistics.median(compiles)
        print(f"gfortran -fsyntax-only: {compiler:.0f} ms")
        for name, times in [("inside a procedure", inside), ("on a procedure's first line", outside), ("between procedures", between)]:
            median = statistics.median(times)
            print(f"edit {name}: {median:.1f} ms (slowest {max(times):.1f}), {compiler / median:.0f} times sooner")
        for edit in range(500):
            server.mistype(edit // 2, edit % 2 == 0)
        print(f"after the last of 500 edits all over the file: {server.wait_for(0):.0f} ms")
        for method in ("semanticTokens/full", "documentSymbol", "foldingRange"):
            server.send({"id": 2, "method": f"textDocument/{method}", "params": {"textDocument": {"uri": server.uri}}})
            assert server.receive()["result"]
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        print(f"peak memory: {int(status.split('VmHWM:')[1].split()[0]) // 1024} MB")
        server.process.kill()


if __name__ == "__main__":
    main()
