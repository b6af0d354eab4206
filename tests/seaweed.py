"""A real S3-compatible server on loopback, and a relay in front of it that tests can break."""

import json
import select
import socket
import socketserver
import subprocess
import tempfile
import threading
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import s3fs

from tests.processes import eventually, installed

KEY_ID, SECRET = "ROLLCASTTESTKEY", "s3cret-bucket-battery"
TOOLS = Path(__file__).parent.parent / ".tools/bin"
_PARTS = ("master", "volume", "filer", "s3")


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes on, until `allowance` of them have gone towards the store."""

    daemon_threads = True
    request_queue_size = 64
    allowance = float("inf")
    downloaded = 0

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), None)
        self.store_port = store_port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, _address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.store_port)) as store:
            while data := (sender := select.select([client, store], [], [])[0][0]).recv(1 << 16):
                if sender is store:
                    self.downloaded += len(data)
                    client.sendall(data)
                    continue
                self.allowance -= len(data)
                if self.allowance < 0:
                    return
                store.sendall(data)


class Bucket:
    """A new bucket. Rollcast reaches it through `relay`, and the test directly."""

    def __init__(self, store, relay):
        self.store, self.relay, self.url = store, relay, f"s3://b-{uuid.uuid4().hex[:12]}"
        store.call_s3("create_bucket", Bucket=self.url.removeprefix("s3://"))

    def __truediv__(self, key):
        return f"{self.url}/{key}"

    def put(self, objects):
        self.store.pipe({self / key: content for key, content in objects.items()}, batch_size=16)

    def read(self, key):
        return self.store.cat_file(self / key)

    def keys(self):
        return [name.partition("/")[2] for name in self.store.find(self.url)]


def variables(endpoint):
    """With these alone, the AWS library looks nowhere else: in no file, and at no other host."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "AWS_MAX_ATTEMPTS": "1",
        "no_proxy": "127.0.0.1",
    }


@contextmanager
def relay_to(port):
    with Relay(port) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


@contextmanager
def seaweed_server():
    """Yields a client, and the port."""
    program, ports = installed("weed", TOOLS), _free_ports()
    with tempfile.TemporaryDirectory(prefix="seaweed-") as folder:
        login = {"accessKey": KEY_ID, "secretKey": SECRET}
        user = {"name": "tests", "credentials": [login], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        options = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 100,
            "volume.max": 1000,
            "volume.minFreeSpace": "200MiB",
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [program, "server", *(f"-{name}={value}" for name, value in options.items())]
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **silent) as process:
            try:
                eventually(lambda: _listens(process, ports["s3.port"]), "SeaweedFS")
                client = s3fs.S3FileSystem(
                    key=KEY_ID,
                    secret=SECRET,
                    endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
                    use_listings_cache=False,
                )
                eventually(lambda: _takes_objects(client), "SeaweedFS's volume server")
                yield client, ports["s3.port"]
            finally:
                process.kill()


def _free_ports():
    names = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: probe.getsockname()[1] for name, probe in zip(names, probes, strict=True)}


def _takes_objects(client):
    with suppress(OSError):
        Bucket(client, None).put({"probe": b"x"})
        return True


def _listens(process, port):
    assert process.poll() is None, "SeaweedFS stopped"
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
