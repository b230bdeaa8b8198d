# Build from the folder that `dcnlg export` wrote:
#   docker build -f export/Dockerfile -t dcnlg-bio serving/bio
ARG SERVING_VERSION=2.20.0
FROM tensorflow/serving:${SERVING_VERSION}

ARG MODEL_NAME=bio
ENV MODEL_NAME=${MODEL_NAME}
COPY . /models/${MODEL_NAME}
