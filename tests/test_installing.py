"""The doctor, the deployment install, the model hub, and the ONNX files without vitdd."""

import re
import socket
import subprocess
import sys
import sysconfig
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from pathlib import Path

import onnx
import pytest
from helpers import DRIVERS, DRIVES, ROOT, one_line_error, shell, write

from vitdd import Predictor
from vitdd.base import installation, paths
from vitdd.base.errors import UserError
from vitdd.runtime import model_file
from vitdd.runtime.seal import packed

IMAGE = DRIVERS / "d01/drink/1.jpg"


def only_the_deployment_packages():
    """Python code that runs `vitdd` with all else hidden, by the list in the docs."""
    wanted = re.search(r"pip install (onnxruntime [^#\n]*)", (ROOT / "docs/install.md").read_text())[1].split()
    wanted, allowed = [*wanted, "onnxruntime-gpu", "vitdd"], set()
    while wanted:
        name = re.sub(r"[._]", "-", wanted.pop().lower())
        if name not in allowed and installation.version(name):
            allowed.add(name)
            needs = () if name == "vitdd" else metadata.requires(name) or ()
            wanted += [re.match(r"[\w.-]+", need)[0] for need in needs if "extra" not in need]
    hidden = [
        module
        for module, names in metadata.packages_distributions().items()
        if not allowed & {re.sub(r"[._]", "-", name.lower()) for name in names}
    ]
    assert {"torch", "dvc", "pyarrow", "cv2"} <= set(hidden)
    return f"import sys; sys.modules.update(dict.fromkeys({hidden})); from vitdd.cli import main; main()"


def test_the_deployment_packages_suffice_and_the_rest_says_what_to_install(built, tmp_path):
    code = only_the_deployment_packages()

    def vitdd(*arguments, ok=True):
        return shell(tmp_path, sys.executable, "-c", code, *arguments, ok=ok)

    model = "--model", built / paths.EDGE_ONNX
    assert "drink" in vitdd("predict", built / IMAGE, *model).stdout
    assert "level 1" in vitdd("monitor", built / "artifacts/demo/drive.mp4", "--fps", 2, "--out", "trip", *model).stdout
    assert "Wrote" in vitdd("calibrate", built / DRIVES, "--out", "mine.onnx", *model).stdout
    assert "without --no-deps" in one_line_error(vitdd("init", "project", ok=False))
    student = vitdd("predict", built / IMAGE, "--model", built / paths.STUDENT_ONNX, ok=False)
    assert "needs skimage" in one_line_error(student)


def test_the_docs_example_runs_a_model_with_onnx_runtime_alone(built, edge):
    (code,) = re.findall(r"```python\n(import json.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    code = code.replace("edge.onnx", str(paths.EDGE_ONNX)).replace("photo.jpg", str(IMAGE))
    printed = shell(built, sys.executable, "-c", f"import sys; sys.modules['vitdd'] = None\n{code}").stdout.split()
    ours = edge(built / IMAGE)
    assert printed[0] == ours.activity and float(printed[1]) == pytest.approx(ours.confidence, abs=0.02)


def test_the_doctor_says_what_runs_here(tmp_path):
    write(tmp_path / "extra/opencv_python-5.0.dist-info/METADATA", "Name: opencv-python\nVersion: 5.0\n")
    sick = shell(tmp_path, "vitdd", "doctor", ok=False, PYTHONPATH=str(tmp_path / "extra"))
    assert "Training runs on" in sick.stdout and "CPUExecutionProvider" in sick.stdout
    assert "Problem: opencv-python and opencv-python-headless share their files" in sick.stdout
    assert shell(tmp_path, "vitdd", "--version").stdout == f"vitdd {metadata.version('vitdd')}\n"


def test_a_repair_touches_no_other_environment(tmp_path, monkeypatch):
    write(tmp_path / "opencv_python-5.0.dist-info/METADATA", "Name: opencv-python\nVersion: 5.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(installation, "_pip", lambda *_: pytest.fail("pip ran"))
    with pytest.raises(UserError, match="other programs share"):
        installation.repair("opencv-python", "opencv-python-headless")


def test_on_a_gpu_an_int8_file_gives_way_to_its_own_twin(tmp_path, edge, monkeypatch, capsys):
    def save(name, **changes):
        proto = onnx.load(edge.path)
        (tmp_path / name).write_bytes(packed(proto, replace(edge.card, **changes), {}))

    monkeypatch.setattr(model_file, "has_gpu", lambda: True)
    save("a.onnx", precision="int8")
    save("a.fp32.onnx", precision="fp32")
    assert [Predictor(tmp_path / "a.onnx", gpu=gpu).card.precision for gpu in (False, True)] == ["int8", "fp32"]
    save("a.fp32.onnx", precision="fp32", weights_checksum=1)
    assert Predictor(tmp_path / "a.onnx", gpu=True).card.precision == "int8"
    assert "runs on the CPU" in capsys.readouterr().err


def test_a_silent_hub_is_asked_once_and_cached_weights_need_none(tmp_path):
    code = """
import timm, safetensors.torch, os, pathlib
from vitdd.models.base import create_backbone
from vitdd.base.errors import UserError
repo = pathlib.Path(os.environ["HF_HUB_CACHE"], "models--timm--test_vit.r160_in1k")
for folder in ("refs", "snapshots/abc"):
    (repo / folder).mkdir(parents=True)
(repo / "refs/main").write_text("abc")
own = timm.create_model("test_vit")
safetensors.torch.save_file(own.state_dict(), repo / "snapshots/abc/model.safetensors")
assert create_backbone("test_vit.r160_in1k", True).pos_embed.equal(own.pos_embed)
import vitdd.models.hub
vitdd.models.hub.TIMEOUT_S = 0.2
try:
    create_backbone("test_vit2.r160_in1k", True)
except UserError as error:
    print(error)
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_OFFLINE": "0", "NO_PROXY": "*"}
        hub["HF_HUB_DISABLE_TELEMETRY"] = "1"  # As in every stage.
        said = shell(tmp_path, sys.executable, "-c", code, HF_HUB_CACHE=str(tmp_path), timeout=60, **hub).stdout
        assert "Could not download" in said
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.skipif(sys.platform != "linux" or not installation.version("onnxruntime-gpu"), reason="no CUDA build")
def test_the_cuda_libraries_that_onnx_runtime_links_are_installed():
    site = Path(sysconfig.get_path("purelib"))
    provider = site / "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    linked = subprocess.run(["ldd", provider], capture_output=True, text=True, check=True).stdout
    needed = set(re.findall(r"^\s*(libcu\S+)", linked, re.MULTILINE)) - {"libcuda.so.1"}  # That is the driver's.
    installed = {path.name for path in site.glob("nvidia/*/lib/*")}
    assert needed
    assert needed <= installed


def test_a_time_out_meant_as_for_ever_still_downloads(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for header in {"ETag": "abc", "X-Repo-Commit": "a" * 40, "Content-Length": "2"}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

    code = "from vitdd.models import hub; print(hub.downloads('test_vit.r160_in1k'))"
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0", "NO_PROXY": "*"}
        hub |= {
            "HF_HUB_ETAG_TIMEOUT": str(10**9),
            "HF_HUB_DOWNLOAD_TIMEOUT": str(10**9),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        said = shell(tmp_path, sys.executable, "-c", code, HF_HUB_CACHE=str(tmp_path), timeout=60, **hub).stdout
        server.shutdown()
    assert said == "True\n"
