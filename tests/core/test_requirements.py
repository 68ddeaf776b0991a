import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants
from transformers import BertModel
from transformers.utils.hub import hf_api

from boxless.core.errors import BoxlessError
from boxless.core.hub import revision_of
from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel
from boxless.detection.pretrained import load_pretrained, load_tokenizer, stored_config


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_model_folder_is_refused_until_it_has_weights(weights, tmp_path):
    model = RequiredModel(str(tmp_path), "detectors.detr.model")
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(BoxlessError, match=r"but no weights.*detectors\.detr\.model"):
        model.check()
    (tmp_path / weights).touch()
    model.check()


def test_a_cached_configuration_alone_is_not_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    snapshot = tmp_path / "models--lab--net/snapshots/abc"
    snapshot.mkdir(parents=True)
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs/main").write_text("abc")
    (snapshot / "config.json").write_text("{}")
    model = RequiredModel("lab/net", "detectors.net.model", (IMAGE_PROCESSOR,))

    lacking = {"model.safetensors": "no weights", "preprocessor_config.json": "no preprocessor"}
    for file, message in lacking.items():
        with pytest.raises(BoxlessError, match=message):
            model.check()
        (snapshot / file).touch()
    model.check()


def test_every_part_of_sharded_weights_is_needed(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"a": "1", "b": "2"}}')
    model = RequiredModel(str(tmp_path), "text_encoder")
    for part in "12":
        with pytest.raises(BoxlessError, match="no weights"):
            model.check()
        (tmp_path / part).touch()
    model.check()


class Hub(BaseHTTPRequestHandler):
    """The model lab/STATUS-CODE gets that answer, and lab/silent none.

    lab/has-STATUS-CODE gets it only for files that are not among FILES.
    """

    FILES = ("/config.json", "/vocab.json", "/pytorch_model.bin")

    def do_HEAD(self):
        name = self.path.split("/lab/")[1].split("/")[0]
        if name == "silent":
            return
        is_served = name.startswith("has-") and self.path.endswith(self.FILES)
        status, _, code = ("200" if is_served else name.removeprefix("has-")).partition("-")
        self.send_response(int(status))
        headers = {
            "X-Error-Code": code,
            "X-Repo-Commit": "a" * 40,
            "ETag": "e",
            "Content-Length": 2,
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"{}")

    def do_GET(self):
        self.do_HEAD()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(hf_api(), "endpoint", address)  # a client that transformers keeps
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(time, "sleep", lambda _: None)  # between the library's attempts
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield
        server.shutdown()


@pytest.mark.parametrize(
    "name", ["lab/has-404-EntryNotFound", "lab/has-404"], ids=["hub", "mirror"]
)
def test_a_missing_file_is_told_from_a_missing_hub(name, hub, monkeypatch):
    RequiredModel(name, "text_encoder", (TOKENIZER,)).check()  # each is a later one of its group
    with pytest.raises(BoxlessError, match=r"has no preprocessor_config\.json\. The setting"):
        RequiredModel(name, "detector", (IMAGE_PROCESSOR,)).check()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert revision_of(name) == "a" * 40
    with pytest.raises(BoxlessError, match=r"no weights.*HF_HUB_OFFLINE is set"):
        RequiredModel(name, "text_encoder").check()


@pytest.mark.parametrize(
    ("name", "message"), [("lab/has-401-GatedRepo", "gated"), ("lab/has-429", "rate of requests")]
)
def test_a_later_refusal_is_not_taken_for_a_missing_file(name, message, hub, monkeypatch):
    assert revision_of(name)
    monkeypatch.setattr(Hub, "FILES", ())
    with pytest.raises(BoxlessError, match=message):
        RequiredModel(name, "text_encoder").check()
    with pytest.raises(BoxlessError, match=message):
        load_tokenizer("text_encoder", name)
    with pytest.raises(BoxlessError, match=message):
        load_pretrained(BertModel, "text_encoder", name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lab/401-GatedRepo", "gated. Accept its terms"),
        ("lab/401-RepoNotFound", "private, or does not exist.*hf auth login"),
        ("lab/403", "refused access.*valid token"),
        ("lab/404-RepoNotFound", "has no such model"),
        ("lab/404-RevisionNotFound", "no such commit"),
        ("lab/429", "rate of requests.*Wait"),
        ("lab/503", "out of order"),
        ("lab/silent", "could not be reached"),
        ("models/of/mine", "no such folder"),
    ],
)
def test_each_refusal_of_the_hub_has_its_own_advice(name, message, hub):
    with pytest.raises(BoxlessError, match=f"'{name}'.*{message}"):
        RequiredModel(name, "features").check()
    with pytest.raises(BoxlessError, match=f"'{name}'.*{message}"):
        stored_config("backbone", name)
