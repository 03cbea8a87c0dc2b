"""Fine-tuning the encoder and the head together."""
