import subprocess
import sys

COLLECTING = """
import gc
from sweep.engines.native.jit import machine_code

for number in range(20):
    cycle = [machine_code(f"define i64 @run(ptr %c) {{ ret i64 {number} }}", "run")]
    cycle.append(cycle)
    print(cycle[0].run(0))
    machine_code.cache_clear()
    del cycle
    gc.collect()
"""


def test_the_garbage_collector_may_free_compiled_code():
    done = subprocess.run([sys.executable, "-c", COLLECTING], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split() == [str(number) for number in range(20)]
