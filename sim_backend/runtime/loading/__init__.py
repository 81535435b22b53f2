"""What is loaded, and the state from which it starts or carries on."""
