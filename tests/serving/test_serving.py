"""The files in `export/`, against TF Serving's own protocol definitions. The server itself is not run."""

import json
import re
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
import yaml
from google.protobuf import text_format
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

FOLDER = Path(__file__).parents[2] / "export"
INPUTS = [f"Sélmere | decks | {number}" for number in range(300)]


def read(name):
    return (FOLDER / name).read_text(encoding="utf-8")


def batching():
    """The published package lacks `BatchingParameters`, whose fields here are all `Int64Value`s."""
    lines = [line for line in read("batching.config").splitlines() if not line.startswith("#")]
    return {
        name: int(value) for name, value in (re.fullmatch(r"(\w+) \{ value: (\d+) \}", one).groups() for one in lines)
    }


def test_the_model_config_and_its_roll_back_parse():
    text = read("models.config")
    (model,) = text_format.Parse(text, ModelServerConfig()).model_config_list.config
    assert (model.name, model.base_path, model.model_version_policy.latest.num_versions) == ("bio", "/models/bio", 1)
    pinned = re.sub(r"model_version_policy \{ latest.*", "", text).replace("# model_version", "model_version")
    (model,) = text_format.Parse(pinned, ModelServerConfig()).model_config_list.config
    assert model.model_version_policy.specific.versions == [1]
    assert set(batching()) == {"max_batch_size", "batch_timeout_micros", "num_batch_threads", "max_enqueued_batches"}


def test_the_compose_file_mounts_what_it_names_and_agrees_with_the_dockerfile():
    service = yaml.safe_load(read("compose.yaml"))["services"]["serving"]
    assert service["volumes"] == ["../serving:/models:ro", ".:/config:ro"]
    assert [(FOLDER / name).is_file() for name in re.findall(r"=/config/(\S+)", " ".join(service["command"]))] == [
        True
    ] * 2
    assert f"SERVING_VERSION={service['image'].removeprefix('tensorflow/serving:')}\n" in read("Dockerfile")
    assert all(f"{name}={value}" in read("Dockerfile") for name, value in service["environment"].items())


@pytest.mark.parametrize(("signature", "name"), [("strict", "triples"), ("records", "record")])
def test_the_grpc_client_speaks_the_prediction_service_in_batches_that_fit(signature, name):
    asked = []

    class Echo(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request, context):
            rows = request.inputs[name]
            asked.append((request.model_spec.name, request.model_spec.signature_name, tf.make_ndarray(rows).shape))
            errors = tf.make_tensor_proto([""] * len(rows.string_val))
            return predict_pb2.PredictResponse(outputs={"text": rows, "error": errors})

    server = grpc.server(ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Echo(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            answers = list(runpy.run_path(FOLDER / "grpc_client.py")["predict"](channel, "bio", INPUTS, signature))
    finally:
        server.stop(None)
    assert answers == [(one, "") for one in INPUTS]
    assert asked == [("bio", signature, (size,)) for size in (64, 64, 64, 64, 44)]


@pytest.mark.parametrize("client", ["rest_client.py", "grpc_client.py"])
def test_a_clients_batch_fits_the_server_and_both_wait_as_long(client):
    settings = runpy.run_path(FOLDER / client)
    assert settings["ROWS"] <= batching()["max_batch_size"]
    flag = f"--rest_api_timeout_in_ms={1000 * settings['TIMEOUT']}"
    assert flag in yaml.safe_load(read("compose.yaml"))["services"]["serving"]["command"]
    assert f'CMD ["{flag}"]' in read("Dockerfile")
    assert flag in read("../README.md")


@pytest.fixture
def rest_echo(monkeypatch):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            rows = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["instances"]
            fits = self.path == "/v1/models/bio:predict" and len(rows) <= batching()["max_batch_size"]
            answers = [{"text": row, "error": "" if row else "empty"} for row in rows]
            self.send_response(200 if fits else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"predictions": answers} if fits else {"error": "no such model"}).encode())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1/models"
        server.shutdown()


def test_the_rest_client_prints_a_line_for_each_input_and_tells_of_errors(python, rest_echo):
    def ask(model, inputs):
        return python(
            FOLDER / "rest_client.py", "--url", f"{rest_echo}/{model}", input=json.dumps({"instances": inputs})
        )

    assert ask("bio", INPUTS).stdout.splitlines() == INPUTS
    partly = ask("bio", ["two\nlines", "", "a"])
    assert (partly.returncode, partly.stdout, partly.stderr) == (1, "two lines\n\na\n", "input 2: empty\n")
    assert "no such model" in ask("other", ["a"]).stderr
