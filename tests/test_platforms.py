"""Other systems, simulated: a module is blocked, or a device is faked."""

import os
import subprocess
import sys
import urllib.request
from unittest.mock import Mock

import torch

AS_ON_WINDOWS = """
import mimetypes, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
mimetypes.init()
mimetypes.add_type("text/plain", ".js")
from blankverse.cli import main
sys.exit(main(sys.argv[1:]))
"""


def test_the_page_is_served_without_unix_modules():
    command = [sys.executable, "-c", AS_ON_WINDOWS, "serve", "--port=0", "--grpc-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            started = next(line for line in server.stderr if "The page is at" in line)
            with urllib.request.urlopen(f"{started.split(' at ')[1].split()[0]}/main.js") as script:
                assert script.headers.get_content_type() == "text/javascript"
        finally:
            server.terminate()


def test_a_service_that_needs_unix_says_so():
    command = [sys.executable, "-c", AS_ON_WINDOWS, "featurizer"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Use Linux" in done.stderr) == (2, True)


def test_training_needs_no_c_compiler_on_cuda():
    program = (
        "import blankverse_training.pipeline, torch._native.common_utils as native;"
        "assert native.check_native_jit_disabled()"
    )
    environment = {k: v for k, v in os.environ.items() if k != "TORCH_DISABLE_NATIVE_JIT"}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0


def test_training_works_beside_an_apple_gpu(run, catalogue, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.accelerator, "current_stream", lambda: Mock(is_capturing=bool))
    status, _, err = run("train", catalogue, "--out", tmp_path / "m", "--block", 8, "--epochs", 1)
    assert (status, "Training on cpu" in err) == (0, True)


def test_training_loads_no_faiss_beside_torch(catalogue, tmp_path):
    """On macOS each has an OpenMP runtime, and the second one crashes the process."""
    program = "import sys; sys.modules['faiss'] = None; import blankverse.__main__"
    flags = ["--out", tmp_path / "m", "--block", "8", "--epochs", "1"]
    output = subprocess.check_output([sys.executable, "-c", program, "train", catalogue, *flags])
    assert b"18 with audio" in output
