"""Print a served model's text for each input, over REST. It needs only Python.

Usage: dcnlg convert DATA --requests [--model RUN] | python export/rest_client.py [--url URL]
"""

import argparse
import json
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any

ROWS = 64  # A pretrained root writes so many in about 10 s, and a stock server ends a REST request after 30 s.
TIMEOUT = 300  # In seconds, as in compose.yaml. A request may also have to wait for other clients' rows.
SIGNATURES = ["serving_default", "strict", "records", "strict_records"]


def predict(url: str, inputs: list[str], signature: str = "serving_default") -> Iterator[dict[str, Any]]:
    """Each input's outputs. An input is lines of `subject | relation | object`, or of `column | value`."""
    for start in range(0, len(inputs), ROWS):
        body = json.dumps({"signature_name": signature, "instances": inputs[start : start + ROWS]}).encode()
        request = urllib.request.Request(f"{url}:predict", body, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            yield from json.load(response)["predictions"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", default="http://localhost:8501/v1/models/bio", help="Add /versions/N for a version.")
    parser.add_argument("--signature", default="serving_default", choices=SIGNATURES)
    options, failed = parser.parse_args(), False
    try:
        for number, row in enumerate(predict(options.url, json.load(sys.stdin)["instances"], options.signature), 1):
            print(*row["text"].splitlines())
            if row["error"]:
                print(f"input {number}: {row['error']}", file=sys.stderr)
                failed = True
    except urllib.error.HTTPError as error:
        sys.exit(f"{options.url}: {error.read().decode()}")
    except OSError as error:
        sys.exit(f"{options.url}: {error}. Is the server running?")
    sys.exit(failed)


if __name__ == "__main__":
    main()
