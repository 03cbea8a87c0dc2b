"""Which of the annotators' traits explain their labels."""
