"""What is learnt from the training data before any network trains. Nothing here imports TensorFlow."""
