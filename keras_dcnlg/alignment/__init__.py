"""What training learns from the references' wording. Nothing here imports TensorFlow."""
