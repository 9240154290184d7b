"""What calibration learned about a model, in each format that is stored."""
