import os
import tempfile

from hypothesis import HealthCheck, settings

# Property tests are seeded, and never fail because the machine is slow.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# The `datasets` library would otherwise report each load, even of a local folder.
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"

# On models this small, threads only wait for each other and for the other test process.
os.environ["OMP_NUM_THREADS"] = "1"

# Builds would otherwise report to the developer's own Prefect server.
for name in ("PREFECT_API_URL", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"):
    os.environ.pop(name, None)
_prefect_home = tempfile.TemporaryDirectory()
os.environ["PREFECT_HOME"] = _prefect_home.name

pytest_plugins = ["tests.prefect_server"]
