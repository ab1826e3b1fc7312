import time
from tests.runner.test_cluster import *
for n in [n for n in dir() if n.startswith("test_")]: del globals()[n]
@pytest.mark.parametrize("i", range(4))
def test_probe(cluster, workdir, i):
    Path("hold").touch()
    config = scripted(HELD, constants={"folder": str(workdir)})
    with started("run", config, "--cluster", cluster) as process:
        wait_until(signed_in); process.terminate(); process.communicate()
    time.sleep(4)
    print("players alive after the interrupt:", [p for p in signed_in() if psutil.pid_exists(p)])
    Path("hold").unlink()
