"""The export for TF Serving: signatures, warm-up requests and the model card."""
