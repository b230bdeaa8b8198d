# The stock server, watching the folder that `dcnlg export RUN serving/bio` writes to:
#   docker compose -f export/compose.yaml up
services:
  serving:
    image: tensorflow/serving:2.20.0
    platform: linux/amd64
    command:
      - --model_config_file=/config/models.config
      - --model_config_file_poll_wait_seconds=5
      # The default of 30 s is too short for a full batch through a pretrained root.
      - --rest_api_timeout_in_ms=300000
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    environment:
      TF_NUM_INTRAOP_THREADS: "1"
      TF_ENABLE_ONEDNN_OPTS: "0"
    # The server has no authentication, so only this machine may reach it.
    ports:
      - "127.0.0.1:8500:8500"
      - "127.0.0.1:8501:8501"
    # Folders, since a mounted file stays as it was when an editor replaces it.
    volumes:
      - ../serving:/models:ro
      - .:/config:ro
    restart: unless-stopped
