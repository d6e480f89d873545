"""The search server of the tests: one that is given, or a throw-away OpenSearch from conda-forge."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from filelock import FileLock

VERSION = "3.5.0"
START_SECONDS = 240
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class NoServer(Exception):
    """Says why there is none."""


class Server:
    def __init__(self, url):
        self.url = url.rstrip("/")

    @property
    def is_opensearch(self):
        return self.request("GET", "/")["version"].get("distribution") == "opensearch"

    def request(self, method, path, body=None):
        """Past the proxy and its rules: for setting a test up, and for seeing what it did."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        with _DIRECT.open(request, timeout=120) as reply:
            return json.load(reply)

    def indices(self, prefix):
        return sorted(self.request("GET", f"/{prefix}*/_alias"))

    def delete_indices(self, prefix):
        for index in self.indices(prefix):
            self.request("DELETE", f"/{index}")


class OwnServer(Server):
    """On loopback, with its data in a temporary folder. It keeps its port and its data when restarted."""

    def __init__(self):
        self._install = _install()
        self._folder = Path(tempfile.mkdtemp(prefix="picdex-opensearch-"))
        self._process = None
        http_port, transport_port = _free_ports()
        super().__init__(f"http://127.0.0.1:{http_port}")
        self._configure(http_port, transport_port)

    def _configure(self, http_port, transport_port):
        config = self._folder / "config"
        config.mkdir()
        stock = self._install / "libexec/opensearch/config"
        shutil.copy(stock / "log4j2.properties", config)
        # The stock options keep logs in the install, which the server's user may not be able to write.
        options = [line for line in (stock / "jvm.options").read_text().splitlines() if "logs/" not in line]
        (config / "jvm.options").write_text("\n".join(line for line in options if "HeapDump" not in line))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": http_port,
            "transport.port": transport_port,
            "path.data": str(self._folder / "data"),
            "path.logs": str(self._folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (config / "opensearch.yml").write_text("".join(f"{key}: {json.dumps(v)}\n" for key, v in settings.items()))

    def start(self):
        user = {}
        if os.getuid() == 0:  # it refuses to run as root
            user = {"user": 65534, "group": 65534, "extra_groups": []}
            for path in (self._folder, self._folder / "config", *(self._folder / "config").iterdir()):
                os.chown(path, 65534, 65534)
        environment = {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "OPENSEARCH_JAVA_HOME": str(self._install / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder),
            "OPENSEARCH_JAVA_OPTS": "-Xms768m -Xmx768m -XX:TieredStopAtLevel=1",
        }
        log = self._folder / "output.log"
        with log.open("wb") as output:
            program = self._install / "libexec/opensearch/bin/opensearch"
            self._process = subprocess.Popen(
                [program], env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **user
            )
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=2s")
            except OSError:
                time.sleep(0.3)
            else:
                return
        self.kill()
        raise RuntimeError(f"OpenSearch did not start:\n{log.read_text()[-3000:]}")

    def kill(self):
        """Without warning, as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def restart(self):
        self.kill()
        self.start()

    def remove(self):
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


def _install():
    default = Path(tempfile.gettempdir()) / f"picdex-opensearch-{VERSION}"
    folder = Path(os.environ.get("PICDEX_TEST_OPENSEARCH") or default)
    plugins = folder / "libexec/opensearch/plugins"  # the package lacks it, so it also marks a finished install
    with FileLock(f"{default}.lock"):
        if not plugins.is_dir():
            if not shutil.which("micromamba"):
                raise NoServer("no search server: set PICDEX_TEST_URL, or install micromamba to fetch OpenSearch")
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(folder), "--override-channels"]
            command += ["--channel", "conda-forge", f"opensearch={VERSION}", "openjdk"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise NoServer(f"no search server: micromamba could not install OpenSearch: {done.stderr[-300:]}")
            plugins.mkdir(exist_ok=True)
    return folder


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]
