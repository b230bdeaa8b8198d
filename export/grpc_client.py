"""Print a served model's text for each input, over gRPC. It needs `pip install tensorflow-serving-api`.

Usage: dcnlg convert DATA --requests [--model RUN] | python export/grpc_client.py [--address HOST:PORT] [--model NAME]
"""

import argparse
import json
import sys
from collections.abc import Iterator

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

ROWS = 64  # A pretrained root writes so many in about 10 s, and a stock server ends a REST request after 30 s.
TIMEOUT = 300  # In seconds, as in compose.yaml. A request may also have to wait for other clients' rows.
SIGNATURES = ["serving_default", "strict", "records", "strict_records"]


def predict(
    channel: grpc.Channel, model: str, inputs: list[str], signature: str = "serving_default"
) -> Iterator[tuple[str, str]]:
    """Each input's text and error. An input is lines of `subject | relation | object`, or of `column | value`."""
    service = prediction_service_pb2_grpc.PredictionServiceStub(channel)
    name = "record" if signature.endswith("records") else "triples"
    for start in range(0, len(inputs), ROWS):
        request = predict_pb2.PredictRequest(
            model_spec={"name": model, "signature_name": signature},
            inputs={name: tf.make_tensor_proto(inputs[start : start + ROWS], tf.string)},
        )
        outputs = service.Predict(request, timeout=TIMEOUT).outputs
        for text, error in zip(outputs["text"].string_val, outputs["error"].string_val, strict=True):
            yield text.decode(), error.decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--address", default="localhost:8500")
    parser.add_argument("--model", default="bio")
    parser.add_argument("--signature", default="serving_default", choices=SIGNATURES)
    options, inputs, failed = parser.parse_args(), json.load(sys.stdin)["instances"], False
    try:
        with grpc.insecure_channel(options.address) as channel:
            for number, (text, error) in enumerate(predict(channel, options.model, inputs, options.signature), 1):
                print(*text.splitlines())
                if error:
                    print(f"input {number}: {error}", file=sys.stderr)
                    failed = True
    except grpc.RpcError as error:
        sys.exit(f"{options.address}: {error.code().name}: {error.details()}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
