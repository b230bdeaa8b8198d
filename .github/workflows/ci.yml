name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make lint test
      - run: make test-install

  serve:
    name: The real TF Serving image answers as generate does
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt . tensorflow-serving-api
      - name: Train and export
        run: |
          dcnlg demo --triples --out demo
          dcnlg export demo/run serving/bio
          head -n 20 demo/data/test.jsonl > inputs.jsonl
          dcnlg generate demo/run inputs.jsonl > expected.txt
          dcnlg convert inputs.jsonl --requests > request.json
      - name: Ask the compose service, over REST and gRPC
        run: |
          docker compose -f export/compose.yaml up --detach
          curl --fail --retry 60 --retry-all-errors --retry-delay 2 localhost:8501/v1/models/bio/metadata > /dev/null
          python export/rest_client.py < request.json | diff expected.txt -
          python export/grpc_client.py < request.json | diff expected.txt -
      - name: Ask the image that holds the model
        run: |
          docker build -f export/Dockerfile -t dcnlg-bio serving/bio
          docker run --detach --publish 127.0.0.1:8601:8501 dcnlg-bio
          curl --fail --retry 60 --retry-all-errors --retry-delay 2 localhost:8601/v1/models/bio/metadata > /dev/null
          python export/rest_client.py --url http://localhost:8601/v1/models/bio < request.json | diff expected.txt -
      - if: failure()
        run: docker compose -f export/compose.yaml logs
