"""What users do with runs and models: train, predict, evaluate and improve their labels."""
