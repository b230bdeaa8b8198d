# An image with the model in it. Build from the folder that `dcnlg export` wrote:
#   docker build -f export/Dockerfile -t dcnlg-bio serving/bio
ARG SERVING_VERSION=2.20.0
FROM tensorflow/serving:${SERVING_VERSION}

# The model's ops are too small to gain from threads of their own, or from oneDNN, whose memory also keeps growing.
ENV TF_NUM_INTRAOP_THREADS=1 TF_ENABLE_ONEDNN_OPTS=0

ARG MODEL_NAME=bio
ENV MODEL_NAME=${MODEL_NAME}
COPY . /models/${MODEL_NAME}

# The default of 30 s is too short for a large request through a pretrained root.
CMD ["--rest_api_timeout_in_ms=300000"]
