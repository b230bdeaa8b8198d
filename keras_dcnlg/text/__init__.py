"""From request strings to tensors, with TensorFlow ops that training and the export share."""
